<script setup lang="ts">
import { computed } from "vue";

const props = defineProps<{
  label: string;
  used: number | null;
  limit: number | null;
  format: (value: number) => string;
}>();
const share = computed(() => (props.limit ? Math.min(1, (props.used ?? 0) / props.limit) : 0));
</script>

<template>
  <span class="meter">
    <small class="muted">{{ label }}</small>
    <span class="figures">
      <strong>{{ used === null ? $t("app.unknown") : format(used) }}</strong>
      <span v-if="limit" class="muted">{{ ` / ${format(limit)}` }}</span>
    </span>
    <span class="bar" :class="share >= 1 ? 'bad' : share >= 0.8 ? 'warn' : 'accent'">
      <span :style="{ width: `${share * 100}%` }" />
    </span>
  </span>
</template>

<style scoped>
.meter {
  display: grid;
  min-width: 84px;
  line-height: 1.3;
  text-align: left;
}
.figures {
  font-size: 12px;
  font-variant-numeric: tabular-nums;
  white-space: nowrap;
}
.bar {
  height: 3px;
  margin-top: 3px;
}
small {
  font-size: 11px;
}
</style>
