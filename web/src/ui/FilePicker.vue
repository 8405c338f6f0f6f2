<script setup lang="ts">
import { useDropZone } from "@vueuse/core";
import { ref, watchEffect } from "vue";

const props = defineProps<{
  label: string;
  /** Why the form around it cannot be sent yet. */
  unready?: string;
  accept?: string;
  single?: boolean;
}>();
const emit = defineEmits<{ files: [files: File[]] }>();
const [zone, input] = [ref<HTMLElement>(), ref<HTMLInputElement>()];
const { isOverDropZone } = useDropZone(zone, (files) => files && emit("files", files));
watchEffect(() => input.value?.setCustomValidity(props.unready ?? ""));

function chosen() {
  emit("files", [...input.value!.files!]);
  input.value!.value = "";
}
</script>

<template>
  <label ref="zone" class="row picker" :class="isOverDropZone ? 'accent tinted' : 'muted'">
    <Icon name="attach" :size="14" />
    {{ label }}
    <input ref="input" type="file" class="sr-only" :multiple="!single" :accept @change="chosen" />
  </label>
</template>

<style scoped>
.picker {
  position: relative;
  justify-content: center;
  min-height: 38px;
  padding: 6px 12px;
  border: 1px dashed var(--line-strong);
  border-radius: 7px;
  cursor: pointer;
}
.picker:hover {
  background: var(--hover);
}
.picker:focus-within {
  outline: 2px solid var(--accent);
  outline-offset: -1px;
}
</style>
