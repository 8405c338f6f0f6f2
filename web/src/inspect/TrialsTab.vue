<script setup lang="ts">
import { computed } from "vue";
import { setQuery } from "@/address";
import { addressOf } from "@/agents/agent";
import ScoreBar from "@/agents/ScoreBar.vue";
import { useRoom } from "@/goal/room";
import Diff from "@/text/Diff.vue";

const { goal, tasks } = useRoom();
const training = computed(() => goal.value.training!);
const taskOf = (taskId: string) => tasks.value.find(({ id }) => id === taskId);
</script>

<template>
  <div class="scroll divided" tabindex="0">
    <section class="padded stack tight">
      <RouterLink :to="addressOf(goal.companyId, training.agent)" class="plain-link">
        {{ training.agent }}
      </RouterLink>
      <p v-if="training.conclusion" class="prewrap">{{ training.conclusion }}</p>
    </section>
    <section v-for="(trial, n) in training.trials" :key="n" class="trial">
      <div class="entry stack tight">
        <div class="row">
          <h3>{{ n ? $t("trials.revision", { n }) : $t("trials.asItWas") }}</h3>
          <code class="figure">{{ trial.version }}</code>
          <span class="grow" />
          <span v-if="n && trial.kept !== null" class="chip" :class="{ 'tinted good': trial.kept }">
            {{ $t(trial.kept ? "trials.kept" : "trials.dropped") }}
          </span>
          <ScoreBar v-if="trial.score !== null" :score="trial.score" />
        </div>
        <small v-if="trial.reason" class="muted prewrap">{{ trial.reason }}</small>
        <Diff v-if="trial.diff" :diff="trial.diff" />
      </div>
      <button
        v-for="result in trial.results"
        :key="result.case"
        type="button"
        class="entry row result"
        :title="result.reason ?? undefined"
        @click="setQuery({ task: `${taskOf(result.taskId)?.seq}`, node: undefined })"
      >
        <Status
          :status="
            result.status === 'pending'
              ? (taskOf(result.taskId)?.status ?? 'pending')
              : result.status
          "
          bare
          :size="14"
        />
        <span class="name">{{ result.case }}</span>
        <small class="muted clip grow">{{ result.reason }}</small>
        <span v-if="result.heldOut" class="chip" :title="$t('trials.heldOutHint')">
          {{ $t("trials.heldOut") }}
        </span>
      </button>
    </section>
  </div>
</template>

<style scoped>
.trial {
  padding-bottom: 8px;
}
.result {
  height: 28px;
  padding-block: 0;
}
.name {
  white-space: nowrap;
}
</style>
