<script setup lang="ts">
import { computed } from "vue";
import { useLoad } from "@/api/load";
import type { JournalEvent } from "@/api/types";
import { useRoom } from "@/goal/room";
import EvidenceEntry from "./EvidenceEntry.vue";
import { isTelling } from "./runs";

/** How many events back it is looked for, so that a long journal costs no more than a short one. */
const REACH = 2000;
const FIRST_STEP = 25;

const { goal, tasks, journal, moment } = useRoom();
let read: { untilSeq: number; event?: JournalEvent } = { untilSeq: 0 };
const { value: event } = useLoad(async () => {
  const untilSeq = moment.value;
  const before = untilSeq >= read.untilSeq ? read : { untilSeq: 0 };
  const telling = await lastRun(Math.max(before.untilSeq, untilSeq - REACH), untilSeq);
  read = { untilSeq, event: telling ?? before.event };
  return read.event;
}, [moment]);

/** Reads backwards in growing steps, since one run may hold thousands of tests' results. */
async function lastRun(earliest: number, untilSeq: number) {
  for (let step = FIRST_STEP; untilSeq > earliest; step *= 3) {
    const sinceSeq = Math.max(earliest, untilSeq - step);
    const runs = await journal.read({ sinceSeq, untilSeq, type: ["check.ran"] });
    const telling = runs.findLast(isTelling);
    if (telling) return telling;
    untilSeq = sinceSeq;
  }
}

const known = computed(() => {
  const { taskId, data } = event.value ?? {};
  if (taskId || data?.type !== "check.ran") return [];
  return goal.value.checks.find(({ id }) => id === data.itemId)?.knownFailures;
});
const title = computed(() => {
  const { taskId, data } = event.value ?? {};
  const own = tasks.value.find(({ id }) => id === taskId)?.items ?? [];
  const items = [...own, ...goal.value.checks];
  if (data?.type !== "check.ran") return "";
  return items.find(({ id }) => id === data.itemId)?.title ?? data.itemId;
});
</script>

<template>
  <section v-if="event" class="latest">
    <div class="row">
      <h3 class="caption">{{ $t("items.latest") }}</h3>
      <small class="clip grow">{{ title }}</small>
    </div>
    <EvidenceEntry :event :known opened brief />
  </section>
</template>

<style scoped>
.latest {
  padding-bottom: 4px;
  border-top: 1px solid var(--line);
}
.row {
  align-items: baseline;
  padding: 10px 14px 0;
}
h3 {
  flex: none;
}
</style>
