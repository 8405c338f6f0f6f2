<script setup lang="ts">
import { computed } from "vue";
import type { Item } from "@/api/types";
import { lookOf } from "@/ui/looks";

/** How far a set of items is proven, with each kind of proof in its own colour. */
const props = defineProps<{ items: Item[] }>();
const proven = computed(() => ({
  n: props.items.filter((item) => item.evidence).length,
  all: props.items.length,
}));
</script>

<template>
  <span
    v-if="items.length"
    class="row proofs"
    role="img"
    :aria-label="$t('graph.proven', proven)"
    :title="$t('graph.proven', proven)"
  >
    <span class="bar">
      <span
        v-for="(item, index) in items"
        :key="index"
        :class="lookOf(item.evidence ?? item.status).tone"
      />
    </span>
    <span class="figure">{{ proven.n }}/{{ proven.all }}</span>
  </span>
</template>

<style scoped>
.proofs {
  flex: none;
}
.bar {
  width: 64px;
  gap: 1px;
  background: none;
}
.bar > * {
  flex: 1;
}
.bar > .muted {
  background: var(--line-strong);
}
</style>
