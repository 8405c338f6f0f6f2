<script setup lang="ts">
import type { Task } from "@/api/types";

/** Work on a task's proof, which no node of its graph shows. */
defineProps<{ task: Task; numbered?: boolean }>();
</script>

<template>
  <p v-if="task.proving" class="row tight top proving">
    <Status status="running" bare :size="14" />
    <small>
      <template v-if="numbered">{{ $t("goal.task", { n: task.seq }) }} ·</template>
      {{ $t(`proof.job.${task.proving}`) }}
    </small>
  </p>
</template>

<style scoped>
.bare {
  margin-top: 2px;
}
</style>
