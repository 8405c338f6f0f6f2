<script setup lang="ts">
import { computedAsync } from "@vueuse/core";
import { computed } from "vue";

const MAX_COLOURED = 200_000;
const props = defineProps<{ text: string; language: string }>();
const numbers = computed(() =>
  props.text
    .replace(/\n$/, "")
    .split("\n")
    .map((_, index) => index + 1)
    .join("\n"),
);
const html = computedAsync(async () => {
  const { text, language } = props;
  return text.length > MAX_COLOURED
    ? undefined
    : (await import("./highlight")).highlight(text, language);
});
</script>

<template>
  <div class="code">
    <pre class="numbers" aria-hidden="true">{{ numbers }}</pre>
    <!-- eslint-disable-next-line vue/no-v-html -- `highlight` escapes the text -->
    <pre v-if="html" v-html="html" />
    <pre v-else>{{ text }}</pre>
  </div>
</template>

<style>
.code {
  display: flex;
  width: max-content;
  min-width: 100%;
  padding: 8px 12px 8px 0;
}
.code .numbers {
  position: sticky;
  left: 0;
  min-width: 46px;
  padding: 0 14px 0 8px;
  background: var(--panel);
  color: var(--muted);
  text-align: right;
  user-select: none;
}
.hljs-keyword,
.hljs-name,
.hljs-selector-tag {
  color: var(--judge);
}
.hljs-string,
.hljs-regexp {
  color: var(--good);
}
.hljs-number,
.hljs-literal,
.hljs-built_in,
.hljs-type {
  color: var(--warn);
}
.hljs-title,
.hljs-attr,
.hljs-attribute,
.hljs-section,
.hljs-selector-class {
  color: var(--accent);
}
.hljs-comment,
.hljs-meta {
  color: var(--muted);
}
</style>
