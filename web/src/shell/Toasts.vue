<script setup lang="ts">
import { ref, watch } from "vue";
import { toast } from "@/ui/toast";

const box = ref<HTMLElement>();
// Shown anew each time, which puts it above a dialog that has opened since.
watch(toast, (now) => {
  box.value?.hidePopover();
  if (now) box.value?.showPopover();
});
</script>

<template>
  <div ref="box" popover="manual" class="toast">
    <div v-if="toast" class="row" role="alert">
      <Icon :name="toast.bad ? 'alert' : 'info'" :class="toast.bad ? 'bad' : 'accent'" />
      <span class="grow prewrap">{{ toast.text }}</span>
      <Btn ghost small icon="close" :label="$t('app.close')" @click="toast = undefined" />
    </div>
  </div>
</template>

<style scoped>
.toast {
  inset: auto 0 56px;
  margin: 0 auto;
  max-width: min(560px, 92vw);
  padding: 8px 8px 8px 14px;
  border: 1px solid var(--line-strong);
  border-radius: 10px;
  background: var(--panel);
  color: var(--text);
  box-shadow: var(--shadow-high);
}
</style>
