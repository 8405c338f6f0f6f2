<script setup lang="ts">
import type { Schemas } from "@/api/types";

/** What an import could not use, and what it had to make up. */
defineProps<{ found: Schemas["PackageView"] }>();
</script>

<template>
  <template v-for="kind in ['unused', 'remarks'] as const" :key="kind">
    <Fold v-for="{ reason, subjects } in found[kind]" :key="reason">
      <template #title>
        <span class="chip" :class="{ 'tinted warn': kind === 'unused' }">
          {{ $t(`packages.${kind}`) }}
        </span>
        <span class="grow note">
          <code class="clamp">{{ subjects.slice(0, 3).join(", ") }}{{ subjects[3] && ", …" }}</code>
          <small class="muted">{{ reason }}</small>
        </span>
        <span class="figure">{{ subjects.length }}</span>
      </template>
      <small class="muted prewrap">{{ subjects.join(", ") }}</small>
    </Fold>
  </template>
</template>

<style scoped>
.chip {
  justify-content: center;
  min-width: 66px;
}
.note {
  padding-block: 4px;
}
</style>
