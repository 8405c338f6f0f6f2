<script setup lang="ts">
import { PROMOTION_SCORE } from "./agent";

defineProps<{ score: number }>();
</script>

<template>
  <span class="row score">
    <strong>{{ score }}</strong>
    <span class="bar" :class="score >= PROMOTION_SCORE ? 'good' : 'warn'">
      <span :style="{ width: `${score}%` }" />
    </span>
  </span>
</template>

<style scoped>
.score {
  flex: none;
}
strong {
  width: 24px;
  font-variant-numeric: tabular-nums;
}
.bar {
  width: 56px;
}
</style>
