<script setup lang="ts">
import { ref, watch } from "vue";

/** A list of strings, typed one a line. */
const lines = defineModel<string[]>();
const typed = ref(lines.value?.join("\n") ?? "");
watch(typed, (text) => (lines.value = text.split("\n").flatMap((line) => line.trim() || [])));
</script>

<template>
  <textarea v-model="typed" class="mono" spellcheck="false" />
</template>
