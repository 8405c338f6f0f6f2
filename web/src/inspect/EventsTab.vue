<script setup lang="ts">
import { refDebounced, refThrottled } from "@vueuse/core";
import { VList, type VListHandle } from "virtua/vue";
import { computed, ref, shallowReactive, shallowRef, watch } from "vue";
import { setQuery, useQuery } from "@/address";
import { api, data } from "@/api/client";
import { useLoad } from "@/api/load";
import type { JournalEvent } from "@/api/types";
import { clock, shortCommit, whole } from "@/format";
import { useRoom } from "@/goal/room";
import Plain from "@/text/Plain.vue";

const LEVELS = ["debug", "info", "warning", "error"] as const;
const [ROW, MARGIN, KEPT] = [42, 60, 5000];

const { path, journal, attempts, until } = useRoom();
const [level, source, keyword] = [useQuery("level", "info"), useQuery("source"), useQuery("q")];
const typed = ref(keyword.value);
watch(refDebounced(typed, 200), (text) => (keyword.value = text));
const sources = computed(() => [...new Set(attempts.value?.map(({ agent }) => agent))].sort());
const filter = computed(() => ({
  level: LEVELS.find((each) => each === level.value),
  source: source.value,
  text: keyword.value,
}));
const end = refThrottled(
  computed(() => until.value ?? journal.seq.value),
  100,
);

// The server finds the numbers of the events that match. Only those in view are ever fetched.
let found = { filter: filter.value, untilSeq: 0, seqs: [] as number[] };
const { value: seqs, error } = useLoad(async () => {
  const [now, untilSeq] = [filter.value, end.value];
  const known =
    now === found.filter && untilSeq >= found.untilSeq
      ? found
      : { untilSeq: 0, seqs: [] as number[] };
  const query = { ...now, sinceSeq: known.untilSeq, untilSeq };
  // Events are numbered without gaps, so nobody has to be asked for all of them.
  const more =
    now.level === "debug" && !now.source && !now.text
      ? Array.from({ length: untilSeq - known.untilSeq }, (_, n) => known.untilSeq + n + 1)
      : await data(api.GET("/api/goals/{goal}/events/search", { params: { path, query } }));
  found = { filter: now, untilSeq, seqs: known.seqs.concat(more) };
  return found.seqs;
}, [filter, end]);

const list = ref<VListHandle>();
const top = ref(0);
const following = ref(true);
const cache = shallowReactive(new Map<number, JournalEvent>());
function keep(events: JournalEvent[]) {
  for (const event of events) cache.set(event.seq, event);
  for (const seq of cache.keys()) {
    if (cache.size <= KEPT) break;
    cache.delete(seq);
  }
}
journal.onEvents(({ events }) => following.value && keep(events));
useLoad(async () => {
  const all = seqs.value ?? [];
  const first = following.value ? all.length - MARGIN : top.value;
  const seq = all
    .slice(Math.max(0, first - MARGIN), first + 2 * MARGIN)
    .filter((each) => !cache.has(each));
  if (seq.length)
    keep(
      await data(api.GET("/api/goals/{goal}/events/pick", { params: { path, query: { seq } } })),
    );
}, [seqs, () => Math.floor(top.value / 20)]);

let lastOffset = 0;
function scrolled(offset: number) {
  const { scrollSize, viewportSize } = list.value!;
  if (scrollSize - offset - viewportSize < ROW) following.value = true;
  else if (offset < lastOffset) following.value = false;
  [lastOffset, top.value] = [offset, Math.floor(offset / ROW)];
}
watch(filter, () => (following.value = true));
watch(
  [seqs, list, following],
  () => following.value && list.value?.scrollTo(ROW * (seqs.value?.length ?? 0)),
  { flush: "post" },
);

const shown = shallowRef<JournalEvent>();
/** The first of an event's own words, which tell it from others of its type. */
function gist({ data, node }: JournalEvent) {
  const words = Object.entries(data).flatMap(([key, value]) =>
    value && typeof value === "string" && !["type", "callId"].includes(key)
      ? [key === "commit" ? shortCommit(value) : value.slice(0, 160)]
      : [],
  );
  return [node, ...words].filter(Boolean).slice(0, 4).join(" · ");
}
function replayTo({ seq }: JournalEvent) {
  setQuery({ at: `${seq}` });
  shown.value = undefined;
}
</script>

<template>
  <div class="row tight filters">
    <select v-model="level" :aria-label="$t('events.level')">
      <option v-for="each in LEVELS" :key="each" :value="each">
        {{ $t(`events.from.${each}`) }}
      </option>
    </select>
    <select v-model="source" :aria-label="$t('events.source')">
      <option value="">{{ $t("events.anySource") }}</option>
      <option value="engine">{{ $t("events.engine") }}</option>
      <option value="user:">{{ $t("events.people") }}</option>
      <option v-for="each in sources" :key="each">{{ each }}</option>
    </select>
    <input
      v-model="typed"
      type="search"
      maxlength="1000"
      :aria-label="$t('events.keyword')"
      :placeholder="$t('events.keyword')"
    />
  </div>
  <Loading v-if="!seqs || error" :error />
  <Empty v-else-if="!seqs.length" icon="search" :title="$t('events.none')" />
  <VList
    v-else
    ref="list"
    v-slot="{ item: seq }"
    :data="seqs"
    :item-size="ROW"
    class="grow events"
    tabindex="0"
    @scroll="scrolled"
  >
    <div :key="seq" class="slot">
      <button
        v-for="event in cache.has(seq) ? [cache.get(seq)!] : []"
        :key="event.seq"
        type="button"
        class="entry event"
        :class="event.level"
        @click="shown = event"
      >
        <span class="row">
          <code>{{ event.type }}</code>
          <span class="muted clip grow">{{ event.source }}</span>
          <span class="muted">{{ clock(event.at) }}</span>
        </span>
        <span class="row muted">
          <span class="clip grow">{{ gist(event) }}</span>
          #{{ seq }}
        </span>
      </button>
    </div>
  </VList>
  <div class="row count">
    <span class="figure grow">
      {{ $t("events.matching", { n: whole(seqs?.length ?? 0), all: whole(end) }) }}
    </span>
    <Btn v-if="!following" small icon="down" @click="following = true">
      {{ $t("activity.follow") }}
    </Btn>
  </div>
  <Modal v-if="shown" :title="`#${shown.seq} ${shown.type}`" size="wide" @close="shown = undefined">
    <template #head>
      <Btn small icon="replay" @click="replayTo(shown)">{{ $t("events.replayTo") }}</Btn>
    </template>
    <Plain :text="JSON.stringify(shown, null, 2)" :lines="1000" />
  </Modal>
</template>

<style scoped>
.filters {
  flex: none;
  padding: 8px 10px;
  border-bottom: 1px solid var(--line);
  font-size: 12px;
}
.filters > * {
  flex: 1;
}
.events {
  min-height: 0;
  outline-offset: -2px;
}
.slot {
  height: 42px;
  border-bottom: 1px solid var(--line);
}
.event {
  height: 100%;
  padding-block: 0;
  font-size: 11.5px;
  font-variant-numeric: tabular-nums;
  line-height: 17px;
  white-space: nowrap;
}
code {
  font-size: 11.5px;
  font-weight: 600;
}
.debug code {
  color: var(--muted);
}
.warning {
  box-shadow: inset 3px 0 var(--warn);
}
.error {
  box-shadow: inset 3px 0 var(--bad);
}
.count {
  flex: none;
  height: 32px;
  padding: 0 8px 0 14px;
  border-top: 1px solid var(--line);
}
</style>
