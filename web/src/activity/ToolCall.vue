<script setup lang="ts">
import { computed, ref } from "vue";
import type { Schemas } from "@/api/types";
import { duration } from "@/format";
import Diff from "@/text/Diff.vue";
import Markdown from "@/text/Markdown.vue";
import Plain from "@/text/Plain.vue";
import type { IconName } from "@/ui/icons";

const ICONS: Record<string, IconName> = {
  run_command: "terminal",
  write_file: "edit",
  edit_file: "edit",
  read_file: "file",
  list_files: "folder",
  search_files: "search",
  write_artifact: "file",
  ask_human: "question",
  finish: "check",
  report_item: "judged",
  web_fetch: "web",
  view_page: "web",
  // The kinds of call that outside agents report.
  execute: "terminal",
  edit: "edit",
  read: "file",
  search: "search",
  fetch: "web",
};
/** The argument that says most about a call, and the one that is meant for a reader. */
const GIST = [
  "command",
  "path",
  "filePath",
  "file_path",
  "url",
  "query",
  "pattern",
  "name",
  "itemId",
  "template",
  "score",
  "status",
];
const PROSE = ["summary", "evidence", "comments", "analysis", "rationale", "question"];

const props = defineProps<{
  call: Schemas["ToolCall"];
  result?: Schemas["ToolFinished"];
  working: boolean;
}>();
const open = ref(false);

const input = computed((): Record<string, unknown> => {
  try {
    const parsed = JSON.parse(props.call.arguments);
    if (parsed && typeof parsed === "object") return parsed;
  } catch {
    // A model's broken JSON is shown as it was written.
  }
  return { "": props.call.arguments };
});
const spell = (value: unknown) =>
  typeof value === "string" ? value : JSON.stringify(value, null, 2);
const first = (names: string[]) =>
  spell(names.map((name) => input.value[name]).find((value) => value != null) ?? "");
const output = computed(() => props.result?.output ?? props.result?.text);
</script>

<template>
  <div class="call" :class="{ failed: result?.error }">
    <button type="button" class="head row tight" :aria-expanded="open" @click="open = !open">
      <Icon :name="ICONS[call.name] ?? 'tool'" :size="13" class="muted" />
      <code class="name clip">{{ call.name }}</code>
      <code class="clip grow muted">{{ first(GIST) }}</code>
      <span v-if="result && result.seconds >= 0.1" class="figure">
        {{ duration(result.seconds) }}
      </span>
      <Status
        :status="result ? (result.error ? 'fail' : 'success') : working ? 'running' : 'pending'"
        bare
        :size="13"
      />
      <Icon name="next" :size="12" class="chevron muted" />
    </button>
    <div v-if="open" class="body stack tight">
      <template v-for="(value, name) in input" :key="name">
        <span class="caption">{{ name }}</span>
        <Plain :text="spell(value)" :lines="40" />
      </template>
      <template v-if="output !== undefined">
        <span class="caption">{{ $t("activity.output") }}</span>
        <Plain :text="output" :lines="40" />
        <small v-if="result?.output" class="muted">{{ $t("activity.clipped") }}</small>
      </template>
    </div>
    <Markdown v-else-if="first(PROSE)" class="body" :text="first(PROSE)" />
    <Diff v-if="result?.diff" class="flush" :diff="result.diff" :lines="10" />
    <Plain
      v-else-if="
        !open &&
        output &&
        (result?.error || ['run_command', 'execute', 'ask_human'].includes(call.name))
      "
      class="flush"
      :text="output"
      :lines="8"
    />
  </div>
</template>

<style scoped>
.call {
  border: 1px solid var(--line);
  border-radius: 8px;
  overflow: hidden;
}
.failed {
  border-color: color-mix(in srgb, var(--bad) 35%, var(--panel));
}
.head {
  width: 100%;
  height: 28px;
  padding: 0 8px 0 10px;
  outline-offset: -2px;
}
.head:hover {
  background: var(--hover);
}
code {
  font-size: 11.5px;
}
.name {
  font-weight: 600;
}
.body {
  padding: 7px 10px;
  border-top: 1px solid var(--line);
  font-size: 12.5px;
}
.call > .flush {
  border-width: 1px 0 0;
  border-radius: 0;
}
</style>
