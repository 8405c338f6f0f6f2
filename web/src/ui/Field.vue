<script setup lang="ts">
defineProps<{ label: string; hint?: string }>();
</script>

<template>
  <div class="field">
    <label>
      <span>{{ label }}</span>
      <slot />
    </label>
    <small v-if="hint" class="muted">{{ hint }}</small>
  </div>
</template>

<style scoped>
.field,
label {
  display: grid;
  gap: 4px;
  align-content: start;
  min-width: 0;
}
span {
  font-weight: 550;
  font-size: 12px;
}
</style>
