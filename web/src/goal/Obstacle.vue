<script setup lang="ts">
import { computed, ref } from "vue";
import { api } from "@/api/client";
import type { Goal } from "@/api/types";
import { t } from "@/i18n";
import BudgetForm from "./BudgetForm.vue";
import { controlGoal, controlTask } from "./controls";

/** Why a goal does not move, with the buttons that would move it. */
const props = defineProps<{ goal: Goal; denied?: string }>();
const emit = defineEmits<{ changed: [] }>();
const raising = ref(false);

const ways = computed(() =>
  props.goal.tasks.flatMap((task) =>
    (["start", "retry"] as const)
      .filter((name) => task.controls[name] === null)
      .map((name) => ({ task, name })),
  ),
);
const reason = computed(
  () =>
    props.goal.statusReason ||
    ways.value
      .filter(({ name }) => name === "retry")
      .map(({ task }) => `${t("goal.task", { n: task.seq })}: ${task.statusReason}`)
      .join("\n"),
);
const run = (action: Promise<unknown>) => action.then(() => emit("changed"));
const deliver = () =>
  api.POST("/api/goals/{goal}/deliver", { params: { path: { goal: props.goal.id } } });

function raised() {
  raising.value = false;
  emit("changed");
}
</script>

<template>
  <Notice
    v-if="reason"
    :tone="goal.status === 'failed' ? 'bad' : 'warn'"
    :icon="goal.obstacle === 'budget' ? 'wallet' : undefined"
  >
    <p class="reason" tabindex="0">{{ reason }}</p>
    <template #actions>
      <Btn v-if="goal.obstacle === 'budget'" small primary :why="denied" @click="raising = true">
        {{ $t("goal.raiseBudget") }}
      </Btn>
      <RouterLink
        v-if="goal.obstacle === 'company' || goal.obstacle === 'staffing'"
        class="btn small"
        :to="`/companies/${goal.companyId}`"
      >
        {{ $t("home.openCompany") }}
      </RouterLink>
      <RouterLink v-if="goal.obstacle === 'model'" class="btn small" to="/settings">
        {{ $t("home.chooseModel") }}
      </RouterLink>
      <Btn v-if="goal.delivery?.problem" small :why="denied" @click="run(deliver())">
        {{ $t("goal.deliverAgain") }}
      </Btn>
      <Btn
        v-else-if="goal.controls.resume === null && goal.obstacle !== 'staffing'"
        small
        icon="play"
        :why="denied"
        @click="run(controlGoal(goal.id, 'resume'))"
      >
        {{ $t("goal.goOn") }}
      </Btn>
      <Btn
        v-for="{ task, name } in ways"
        :key="task.id + name"
        small
        :why="denied"
        @click="run(controlTask(task.id, name))"
      >
        {{ $t(`goal.onTask.${name}`, { n: task.seq }) }}
      </Btn>
      <BudgetForm v-if="raising" :goal @close="raised" />
    </template>
  </Notice>
</template>

<style scoped>
.reason {
  max-height: 6em;
  overflow: auto;
}
.notice :deep(.actions) {
  flex-wrap: wrap;
  justify-content: flex-end;
  max-width: 50%;
}
</style>
