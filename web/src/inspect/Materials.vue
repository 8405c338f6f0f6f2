<script setup lang="ts">
import { computed } from "vue";
import { useQuery } from "@/address";
import { api, data } from "@/api/client";
import { useLoad } from "@/api/load";
import { bytes, date } from "@/format";
import { useRecorded } from "@/goal/recorded";
import { useRoom } from "@/goal/room";
import Markdown from "@/text/Markdown.vue";
import Plain from "@/text/Plain.vue";
import { tell } from "@/ui/toast";
import { download } from "./files";

/** What a goal has beside its files: the tasks' documents, its inputs and the pages that it read. */
const { path, tasks, until, moment } = useRoom();
const [document, page] = [useQuery("document"), useQuery("page")];

const { value: documents } = useLoad(
  () =>
    data(
      api.GET("/api/goals/{goal}/artifacts", { params: { path, query: { atSeq: until.value } } }),
    ),
  [moment],
);
const numberOf = (taskId: string | null) => tasks.value.find((each) => each.id === taskId)?.seq;
const reading = computed(() =>
  documents.value?.find(({ taskId, name }) => `${numberOf(taskId)}/${name}` === document.value),
);

const { value: inputs } = useLoad(() =>
  data(api.GET("/api/goals/{goal}/inputs", { params: { path } })),
);
const saveInput = (name: string) =>
  data(
    api.GET("/api/goals/{goal}/inputs/{name}", {
      params: { path: { ...path, name } },
      parseAs: "blob",
    }),
  ).then(
    (content) => download(name, content ?? ""),
    (error) => tell(error.message, true),
  );

const { value: fetched } = useRecorded(["web.fetched"]);
const sources = computed(() => [
  ...new Map(
    fetched.value?.flatMap(({ data, at, source }) =>
      data.type === "web.fetched" ? [[data.id, { ...data, at, agent: source }] as const] : [],
    ),
  ).values(),
]);
const source = computed(() => sources.value.find(({ id }) => id === page.value));
</script>

<template>
  <div v-if="documents?.length || inputs?.length || sources.length" class="materials">
    <section v-if="documents?.length">
      <h3 class="caption">{{ $t("files.documents") }}</h3>
      <button
        v-for="{ taskId, name } in documents"
        :key="`${taskId}/${name}`"
        type="button"
        class="entry row"
        @click="document = `${numberOf(taskId)}/${name}`"
      >
        <Icon name="script" :size="14" class="muted" />
        <span class="grow clip">{{ name }}</span>
        <span class="figure">{{ $t("goal.task", { n: numberOf(taskId) }) }}</span>
      </button>
    </section>
    <section v-if="inputs?.length">
      <h3 class="caption">{{ $t("files.inputs") }}</h3>
      <button
        v-for="{ name, size, plain } in inputs"
        :key="name"
        type="button"
        class="entry row"
        :title="[$t('files.download'), ...plain.map(({ about }) => about)].join('\n')"
        @click="saveInput(name)"
      >
        <Icon name="attach" :size="14" class="muted" />
        <span class="grow clip">{{ name }}</span>
        <span class="figure">{{ bytes(size) }}</span>
      </button>
    </section>
    <section v-if="sources.length">
      <h3 class="caption">{{ $t("files.sources") }}</h3>
      <button
        v-for="{ id, finalUrl } in sources"
        :key="id"
        type="button"
        class="entry row"
        @click="page = id"
      >
        <Icon name="web" :size="14" class="muted" />
        <span class="grow clip">{{ finalUrl.replace(/^https?:\/\//, "") }}</span>
        <code class="figure">{{ id }}</code>
      </button>
    </section>
  </div>
  <Modal v-if="reading" :title="reading.name" size="wide" @close="document = ''">
    <template #head>
      <Btn
        ghost
        icon="download"
        :label="$t('files.download')"
        @click="download(reading.name, reading.content)"
      />
    </template>
    <Markdown :text="reading.content" />
  </Modal>
  <Modal v-if="source" :title="$t('files.source', source)" size="wide" @close="page = ''">
    <dl class="facts">
      <dt>{{ $t("files.address") }}</dt>
      <dd>{{ [...new Set([source.url, source.finalUrl])].join(" → ") }}</dd>
      <dt>{{ $t("files.read") }}</dt>
      <dd>{{ date(source.at) }} · {{ source.agent }} · {{ source.mediaType }}</dd>
      <dt>SHA-256</dt>
      <dd class="mono">{{ source.sha256 }}</dd>
    </dl>
    <Plain :text="source.text" :lines="400" />
  </Modal>
</template>

<style scoped>
.materials {
  flex: none;
  max-height: 50%;
  padding-bottom: 6px;
  border-top: 1px solid var(--line);
  overflow: auto;
}
h3 {
  padding: 9px 14px 3px;
}
.entry {
  height: 28px;
  padding-block: 0;
}
</style>
