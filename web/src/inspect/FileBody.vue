<script setup lang="ts">
import { defineAsyncComponent } from "vue";
import { useQuery } from "@/address";
import { useLoad } from "@/api/load";
import type { Schemas } from "@/api/types";
import Code from "@/text/Code.vue";
import Diff from "@/text/Diff.vue";
import Markdown from "@/text/Markdown.vue";
import { asDataUrl, extensionOf, PICTURES, readDiff, type Source } from "./files";

const MAX_TEXT_BYTES = 2_000_000;
const Preview = defineAsyncComponent(() => import("@/preview/Preview.vue"));

const props = defineProps<{
  file: Schemas["FileView"];
  files: Schemas["FileView"][];
  source: Source;
  view: string;
  content: Blob;
}>();
defineEmits<{ open: [path: string] }>();
const extension = extensionOf(props.file.path);
const lines = useQuery("lines");

/** Null for what cannot be shown as text. */
const { value: text, error } = useLoad(async () => {
  if (props.view === "diff") return readDiff(props.source, props.file.path);
  if (props.view === "picture") return asDataUrl(props.content, PICTURES[extension]!);
  if (props.content.size > MAX_TEXT_BYTES) return null;
  const text = await props.content.text();
  return text.includes("\0") ? null : text;
});
</script>

<template>
  <Preview
    v-if="view === 'preview'"
    :path="file.path"
    :files
    :source
    @open="$emit('open', $event)"
  />
  <Loading v-else-if="text === undefined" :error />
  <Empty v-else-if="text === null" icon="file" :title="$t('files.notText')" />
  <div v-else class="scroll" :class="{ padded: view !== 'code' }" tabindex="0">
    <img v-if="view === 'picture'" :src="text" :alt="file.path" />
    <Markdown v-else-if="view === 'markdown'" :text />
    <Code v-else-if="view === 'code'" :text :lines :language="extension" />
    <Diff v-else-if="text" :diff="text" :lines="2000" />
    <Empty v-else icon="code" :title="$t('files.noChanges')" />
  </div>
</template>

<style scoped>
img {
  display: block;
  max-width: 100%;
  margin: auto;
  background: repeating-conic-gradient(var(--hover) 0 25%, transparent 0 50%) 0 0 / 16px 16px;
}
.markdown {
  max-width: 820px;
  margin: auto;
}
</style>
