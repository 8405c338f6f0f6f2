<script setup lang="ts">
import type { Goal, Schemas } from "@/api/types";
import { date, duration, whole } from "@/format";
import Plain from "@/text/Plain.vue";
import { outcomeOf } from "./schedule";

defineProps<{ run: Schemas["Run"]; goal?: Goal }>();
</script>

<template>
  <div class="entry run">
    <span><Status :status="outcomeOf(run)" /></span>
    <div class="stack tight">
      <div class="row wrap">
        <span>{{ date(run.tick) }}</span>
        <span v-if="run.byHand" class="chip">{{ $t("schedules.byHand") }}</span>
        <span v-if="run.missed" class="chip tinted warn">
          {{ $t("schedules.missedCount", { n: whole(run.missed) }) }}
        </span>
        <small v-if="run.repeats && run.until" class="muted">
          {{ $t("schedules.repeats", { n: whole(run.repeats), until: date(run.until) }) }}
        </small>
      </div>
      <small v-if="run.reason" class="muted prewrap">{{ run.reason }}</small>
      <div v-if="run.goalId" class="row">
        <RouterLink :to="`/goals/${run.goalId}`" class="clip">
          {{ goal?.title ?? run.goalId }}
        </RouterLink>
        <Status v-if="goal" :status="goal.status" />
        <code v-if="goal?.output" class="muted clip">{{ goal.output }}/</code>
      </div>
      <Plain v-if="run.probe?.output.trim()" :text="run.probe.output" :lines="4" />
    </div>
    <span v-if="run.probe" class="figure">
      {{ $t("items.exit", { n: run.probe.exitCode }) }} · {{ duration(run.probe.seconds) }}
    </span>
  </div>
</template>

<style scoped>
.run {
  display: grid;
  grid-template-columns: 118px minmax(0, 1fr) 100px;
  gap: 12px;
}
.figure {
  text-align: right;
}
@media (max-width: 600px) {
  .run {
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
  }
}
</style>
