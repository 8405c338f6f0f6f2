<script setup lang="ts">
import { computedAsync } from "@vueuse/core";
import { computed, ref, watch } from "vue";

const MAX_COLOURED = 200_000;
const props = defineProps<{
  text: string;
  language: string;
  /** The lines to mark and bring into view: `12` or `12-20`. */
  lines?: string;
}>();
const numbers = computed(() => {
  const all = props.text
    .replace(/\n$/, "")
    .split("\n")
    .map((_, index) => `${index + 1}\n`);
  const range = /^([1-9]\d*)(?:-(\d+))?$/.exec(props.lines ?? "");
  const from = range ? Number(range[1]) - 1 : all.length;
  const to = Math.max(from + 1, Number(range?.[2] ?? 0));
  return {
    before: all.slice(0, from).join(""),
    marked: all.slice(from, to).join(""),
    after: all.slice(to).join(""),
  };
});
const mark = ref<HTMLElement>();
watch([mark, () => props.lines], () => mark.value?.scrollIntoView({ block: "start" }), {
  flush: "post",
});
const html = computedAsync(async () => {
  const { text, language } = props;
  return text.length > MAX_COLOURED
    ? undefined
    : (await import("./highlight")).highlight(text, language);
});
</script>

<template>
  <div class="code">
    <div class="numbers" aria-hidden="true">
      <pre>{{ numbers.before }}</pre>
      <pre v-if="numbers.marked" ref="mark" class="marked">{{ numbers.marked }}</pre>
      <pre>{{ numbers.after }}</pre>
    </div>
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
/* The shadow reaches across the code beside the numbers, and adds nothing to scroll to. */
.code .marked {
  --band: color-mix(in srgb, var(--accent) 12%, transparent);
  background: var(--band);
  box-shadow: 0 0 0 100vw var(--band);
  clip-path: inset(0 -100vw);
  color: var(--text);
  scroll-margin-top: 96px;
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
