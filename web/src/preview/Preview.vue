<script setup lang="ts">
import { useEventListener } from "@vueuse/core";
import { ref } from "vue";
import { useLoad } from "@/api/load";
import type { Schemas } from "@/api/types";
import { readFile, type Source } from "@/inspect/files";
import { Site } from "./site";

const props = defineProps<{ path: string; files: Schemas["FileView"][]; source: Source }>();
const emit = defineEmits<{ open: [path: string] }>();
const paths = props.files.filter(({ change }) => change !== "deleted").map(({ path }) => path);
const site = new Site(props.path, paths, (path) => readFile(props.source, path));
const { value: html, error } = useLoad(() => site.bundle());
const wall = ref<HTMLIFrameElement>();
const problem = ref("");

// The frame has no origin to name.
const start = () => wall.value?.contentWindow?.postMessage(html.value, "*");

/** The page is untrusted. All that it can ask for is a file of the commit that it came from. */
useEventListener("message", async ({ source, data, ports }: MessageEvent) => {
  const inner = wall.value?.contentWindow;
  if (!inner?.length || source !== inner[0]) return;
  if (typeof data?.read === "string")
    ports[0]?.postMessage(await site.asset(data.read).catch(() => undefined));
  if (typeof data?.error === "string") problem.value ||= data.error.slice(0, 300);
  const opened = typeof data?.open === "string" && site.find(data.open);
  if (opened) emit("open", opened);
});
</script>

<template>
  <Loading v-if="!html" :error />
  <template v-else>
    <iframe
      ref="wall"
      src="/preview.html"
      sandbox="allow-scripts allow-forms allow-modals allow-pointer-lock"
      :title="$t('files.view.preview')"
      @load="start"
    />
    <small class="row tight note" :class="problem ? 'bad' : 'muted'">
      <Icon :name="problem ? 'alert' : 'checked'" :size="13" />
      <span class="clamp">
        {{ problem ? $t("files.pageError", { problem }) : $t("files.isolated") }}
      </span>
    </small>
  </template>
</template>

<style scoped>
iframe {
  flex: 1;
  width: 100%;
  min-height: 0;
  border: 0;
  background: #fff;
}
.note {
  flex: none;
  padding: 6px 14px;
  border-top: 1px solid var(--line);
}
</style>
