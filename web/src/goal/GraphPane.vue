<script setup lang="ts">
import { computed, ref, watch } from "vue";
import { setQuery } from "@/address";
import GraphCanvas from "@/graph/GraphCanvas.vue";
import { departmentLevel, GATE, goalLevel, PLANNING, REVIEW, taskLevel } from "@/graph/levels";
import { WHOLE, useRoom } from "./room";
import Selection from "./Selection.vue";

const { goal, tasks, task, department, selected } = useRoom();

const level = computed(() => {
  if (department.value?.work)
    return {
      id: department.value.name,
      drawing: departmentLevel(department.value, department.value.work),
    };
  if (task.value?.graph)
    return { id: task.value.id, drawing: taskLevel(task.value, task.value.graph) };
  return { id: WHOLE, drawing: goalLevel(goal.value) };
});

// A new level replaces the box that had the focus, which would otherwise fall back to the page.
const pane = ref<HTMLElement>();
watch(
  () => level.value.id,
  () => {
    if (document.activeElement?.matches("[data-node]")) pane.value?.focus();
  },
);

function select(id: string) {
  const chosen = tasks.value.find((task) => task.id === id);
  if (chosen) return setQuery({ task: `${chosen.seq}`, node: undefined });
  const again = id === selected.value;
  if (id === PLANNING || id === REVIEW)
    return setQuery({ task: WHOLE, node: again ? undefined : id });
  const above = id === GATE || id === department.value?.name ? undefined : department.value?.name;
  setQuery({ task: `${task.value?.seq}`, node: again ? above : id });
}
</script>

<template>
  <section ref="pane" tabindex="-1" class="pane" :aria-label="$t('graph.title')">
    <nav class="pane-head row" :aria-label="$t('graph.levels')">
      <Btn ghost small icon="graph" @click="setQuery({ task: WHOLE, node: undefined })">
        {{ $t("graph.tasks") }}
      </Btn>
      <template v-if="task">
        <Icon name="next" :size="12" class="muted" />
        <Btn ghost small @click="selected = ''">{{ $t("goal.task", { n: task.seq }) }}</Btn>
      </template>
      <template v-if="department">
        <Icon name="next" :size="12" class="muted" />
        <Btn ghost small @click="selected = department.name">{{ department.name }}</Btn>
      </template>
    </nav>
    <GraphCanvas
      :key="level.id"
      :drawing="level.drawing"
      :selected="selected || task?.id"
      @select="select"
    />
    <Selection v-if="task" :task />
  </section>
</template>

<style scoped>
section:focus-visible {
  outline: none;
}
nav {
  gap: 0;
  padding-left: 8px;
  overflow: hidden;
}
nav .btn:last-child {
  color: var(--text);
}
</style>
