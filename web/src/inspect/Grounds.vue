<script setup lang="ts">
import type { Schemas } from "@/api/types";

defineProps<{ grounds: Schemas["Ground"][] }>();
</script>

<template>
  <section v-if="grounds.length" class="stack tight">
    <h3>{{ $t("proof.grounds") }}</h3>
    <ul class="card divided" :aria-label="$t('proof.grounds')">
      <li v-for="{ name, status, note } in grounds" :key="name" class="entry">
        <strong>{{ $t(`proof.ground.${name}`) }}</strong>
        <span class="note prewrap" :class="{ muted: status === 'absent' }">{{ note }}</span>
        <Status :status />
      </li>
    </ul>
  </section>
</template>

<style scoped>
li {
  display: grid;
  grid-template-columns: 110px minmax(0, 1fr) auto;
  align-items: start;
  gap: 2px 12px;
  padding-block: 6px;
}
@media (max-width: 600px) {
  li {
    grid-template-columns: minmax(0, 1fr) auto;
  }
  .note {
    grid-area: 2 / 1 / auto / -1;
  }
}
</style>
