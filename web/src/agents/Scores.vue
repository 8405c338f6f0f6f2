<script setup lang="ts">
import { computed } from "vue";
import type { Schemas } from "@/api/types";
import { date } from "@/format";
import ScoreBar from "./ScoreBar.vue";

const props = defineProps<{ profile: Schemas["Profile"] }>();
const unscored = computed(() =>
  props.profile.trainings.filter((id) => props.profile.scores.every(({ goalId }) => goalId !== id)),
);
</script>

<template>
  <div class="divided">
    <RouterLink v-for="id in unscored" :key="id" :to="`/goals/${id}`" class="entry row">
      <span class="muted grow">{{ $t("agents.unscored") }}</span>
      <code class="figure">{{ id }}</code>
    </RouterLink>
    <RouterLink
      v-for="{ version, score, passed, failed, model, goalId, at } in profile.scores"
      :key="`${goalId} ${at}`"
      :to="`/goals/${goalId}`"
      class="entry row score"
    >
      <ScoreBar :score />
      <span class="grow">
        {{ $t("agents.passed", { n: passed.length, all: passed.length + failed.length }) }}
        <small v-if="failed.length" class="muted clamp">
          {{ $t("agents.failed", { cases: failed.join(", ") }) }}
        </small>
      </span>
      <span v-if="version === profile.agent.version" class="chip tinted accent">
        {{ $t("agents.present") }}
      </span>
      <code class="figure">{{ version }}</code>
      <small class="muted clip wide-only">{{ model }}</small>
      <span class="figure">{{ date(at) }}</span>
    </RouterLink>
    <Empty
      v-if="!profile.scores.length && !unscored.length"
      icon="benchmark"
      :title="$t('agents.noScores')"
    >
      {{ $t("agents.hint.benchmark") }}
    </Empty>
  </div>
</template>

<style scoped>
.entry.score {
  gap: 14px;
}
</style>
