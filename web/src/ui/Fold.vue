<script setup lang="ts">
import { ref } from "vue";

/** Its content is not rendered until it is opened. */
const props = defineProps<{ title?: string; opened?: boolean }>();
const open = ref(props.opened);
</script>

<template>
  <div class="fold">
    <button type="button" class="head row" :aria-expanded="open" @click="open = !open">
      <Icon name="next" :size="13" class="chevron muted" />
      <slot name="title">{{ title }}</slot>
    </button>
    <div v-if="open" class="folded stack tight"><slot /></div>
  </div>
</template>

<style scoped>
.fold {
  min-width: 0;
}
.head {
  width: 100%;
  min-height: 28px;
  gap: 6px;
}
.folded {
  padding: 2px 0 6px;
}
</style>
