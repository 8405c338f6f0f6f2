<script setup lang="ts">
import { VList } from "virtua/vue";
import { computed, reactive, ref } from "vue";
import { setQuery, useQuery } from "@/address";
import { api, data } from "@/api/client";
import { useLoad } from "@/api/load";
import { bytes } from "@/format";
import { useRoom } from "@/goal/room";
import Diff from "@/text/Diff.vue";
import { download, readDiff, treeOf, type Row } from "./files";
import FileView from "./FileView.vue";
import Materials from "./Materials.vue";

const MARKS = { added: ["A", "good"], modified: ["M", "warn"], deleted: ["D", "bad"] };

const { id, path, goal, tasks, task, until, moment } = useRoom();
const [from, opened] = [useQuery("from"), useQuery("file")];
/** Unless the person chooses, it is the work in progress of the selected task, if it has any. */
const owner = computed(() => {
  if (from.value) return tasks.value.find(({ seq }) => `${seq}` === from.value);
  return task.value?.commit && task.value.status !== "completed" ? task.value : undefined;
});
const commit = computed(() => owner.value?.commit ?? goal.value.commit);

const { value: listing, error } = useLoad(async () => {
  const query = { taskId: owner.value?.id, atSeq: moment.value };
  const key = `${query.taskId} ${commit.value}`;
  const files = await data(
    api.GET("/api/goals/{goal}/files", {
      params: { path, query: { ...query, atSeq: until.value } },
    }),
  );
  return { key, files, source: { goal: id, ...query } };
}, [commit, () => owner.value?.id]);

const toggled = reactive(new Set<string>());
const rows = computed(() => treeOf(listing.value?.files ?? [], toggled));
const file = computed(() => listing.value?.files.find((each) => each.path === opened.value));
const changes = ref<string>();

function press(row: Row) {
  if (row.file) setQuery({ file: row.path, view: undefined, lines: undefined });
  else if (!toggled.delete(row.path)) toggled.add(row.path);
}
const showChanges = async () => (changes.value = await readDiff(listing.value!.source));
</script>

<template>
  <Loading v-if="!listing" :error />
  <FileView
    v-else-if="file"
    :key="listing.key + file.path"
    :file
    :files="listing.files"
    :source="listing.source"
    @close="opened = ''"
  />
  <template v-else>
    <div class="row tight choice">
      <select
        :value="owner?.seq ?? 'goal'"
        :aria-label="$t('files.version')"
        @change="from = ($event.target as HTMLSelectElement).value"
      >
        <option value="goal">{{ $t("files.proven") }}</option>
        <option v-for="{ seq } in tasks" :key="seq" :value="seq">
          {{ $t("files.ofTask", { n: seq }) }}
        </option>
      </select>
      <Btn icon="code" @click="showChanges">{{ $t("files.changes") }}</Btn>
    </div>
    <div v-if="!rows.length" class="scroll">
      <Empty icon="folder" :title="$t('files.none')">{{ owner ? "" : $t("files.noneHint") }}</Empty>
    </div>
    <VList v-else v-slot="{ item: row }" :data="rows" :item-size="28" class="grow tree">
      <button
        :key="row.path"
        type="button"
        class="entry row line"
        :style="{ paddingLeft: `${14 + 16 * row.depth}px` }"
        :aria-expanded="row.open"
        @click="press(row)"
      >
        <Icon :name="row.file ? 'file' : 'next'" :size="14" class="muted chevron" />
        <span class="grow clip">{{ row.name }}</span>
        <span v-if="row.file" class="figure">{{ bytes(row.file.size) }}</span>
        <code
          v-if="row.file?.change"
          :class="MARKS[row.file.change][1]"
          :title="$t(`files.change.${row.file.change}`)"
        >
          {{ MARKS[row.file.change][0] }}
        </code>
      </button>
    </VList>
    <Materials />
  </template>
  <Modal
    v-if="changes !== undefined"
    :title="$t('files.changes')"
    size="wide"
    @close="changes = undefined"
  >
    <template #head>
      <Btn
        ghost
        icon="download"
        :label="$t('files.download')"
        @click="download(`${id}.diff`, changes)"
      />
    </template>
    <Diff v-if="changes" :diff="changes" :lines="3000" />
    <Empty v-else icon="code" :title="$t('files.noChanges')" />
  </Modal>
</template>

<style scoped>
.choice {
  flex: none;
  padding: 8px 10px;
  border-bottom: 1px solid var(--line);
  font-size: 12px;
}
.tree {
  min-height: 0;
  margin-top: 4px;
}
.line {
  height: 28px;
  padding-block: 0;
}
</style>
