<script setup lang="ts">
import { t } from "@/i18n";
import FilePicker from "./FilePicker.vue";
import { tell } from "./toast";

/** Small text files that travel inside a request. */
defineProps<{ label: string }>();
const files = defineModel<{ name: string; content: string }[]>({ default: () => [] });
const without = (gone: string[]) => files.value.filter(({ name }) => !gone.includes(name));

async function add(chosen: File[]) {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const read = [];
  for (const file of chosen) {
    try {
      // A shell takes the carriage return of a Windows editor for a part of the command.
      const content = decoder.decode(await file.arrayBuffer()).replaceAll("\r\n", "\n");
      read.push({ name: file.name, content });
    } catch {
      tell(t("form.notText", { name: file.name }), true);
    }
  }
  files.value = [...without(read.map(({ name }) => name)), ...read];
}
</script>

<template>
  <div class="stack tight">
    <FilePicker :label @files="add" />
    <div v-for="{ name } in files" :key="name" class="row">
      <Icon name="file" :size="14" class="muted" />
      <span class="grow clip">{{ name }}</span>
      <Btn
        ghost
        small
        icon="close"
        :label="$t('app.remove', { name })"
        @click="files = without([name])"
      />
    </div>
  </div>
</template>
