<script setup lang="ts">
import type { Task } from "@/api/types";
import { controlTask, ICONS, TASK_CONTROLS } from "./controls";
import ReworkButton from "./ReworkButton.vue";
import { useRoom } from "./room";

defineProps<{ task: Task }>();
const { denied, act } = useRoom();
</script>

<template>
  <div class="row tight wrap" role="group" :aria-label="$t('goal.task', { n: task.seq })">
    <template v-for="name in task.status === 'completed' ? [] : TASK_CONTROLS" :key="name">
      <Btn
        v-if="name !== 'start' || task.executionMode === 'manual'"
        small
        :icon="ICONS[name]"
        :label="$t(`goal.onTask.${name}`, { n: task.seq })"
        :why="denied ?? task.controls[name]"
        @click="act(controlTask(task.id, name))"
      />
    </template>
    <ReworkButton :task />
    <slot />
  </div>
</template>
