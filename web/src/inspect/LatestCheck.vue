<script setup lang="ts">
import { computed } from "vue";
import { useLoad } from "@/api/load";
import type { JournalEvent } from "@/api/types";
import { useRoom } from "@/goal/room";
import EvidenceEntry from "./EvidenceEntry.vue";

/** How many events back it is looked for, so that a long journal costs no more than a short one. */
const REACH = 2000;

const { goal, tasks, journal, moment } = useRoom();
let known: { untilSeq: number; event?: JournalEvent } = { untilSeq: 0 };
const { value: event } = useLoad(async () => {
  const untilSeq = moment.value;
  const before = untilSeq >= known.untilSeq ? known : { untilSeq: 0 };
  const sinceSeq = Math.max(before.untilSeq, untilSeq - REACH);
  const runs = await journal.read({ sinceSeq, untilSeq, type: ["check.ran"] });
  const telling = runs.findLast(
    ({ data }) => "purpose" in data && !["emptied", "reverted"].includes(data.purpose),
  );
  known = { untilSeq, event: telling ?? before.event };
  return known.event;
}, [moment]);

const title = computed(() => {
  const { taskId, data } = event.value ?? {};
  const items = taskId ? tasks.value.find(({ id }) => id === taskId)?.items : goal.value.checks;
  if (data?.type !== "check.ran") return "";
  return items?.find(({ id }) => id === data.itemId)?.title ?? data.itemId;
});
</script>

<template>
  <section v-if="event" class="latest">
    <div class="row">
      <h3 class="caption">{{ $t("items.latest") }}</h3>
      <small class="clip grow">{{ title }}</small>
    </div>
    <EvidenceEntry :event opened brief />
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
