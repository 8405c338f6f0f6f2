<script setup lang="ts">
import type { IconName } from "./icons";

defineProps<{ icon: IconName; title: string }>();
</script>

<template>
  <div class="empty">
    <span class="badge"><Icon :name="icon" :size="18" /></span>
    <strong>{{ title }}</strong>
    <slot />
  </div>
</template>

<style scoped>
.empty {
  display: flex;
  flex-direction: column;
  align-items: center;
  gap: 8px;
  max-width: 440px;
  margin: auto;
  padding: 36px 20px;
  color: var(--muted);
  text-align: center;
  text-wrap: balance;
}
strong {
  color: var(--text);
}
.badge {
  display: grid;
  place-items: center;
  width: 38px;
  height: 38px;
  border: 1px solid var(--line);
  border-radius: 10px;
  background: var(--sunken);
}
</style>
