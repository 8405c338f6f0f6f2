<script setup lang="ts">
import { computed } from "vue";
import type { Task } from "@/api/types";
import Diff from "@/text/Diff.vue";

/** How many seeded faults a task's checks caught, and those that they did not. */
const props = defineProps<{ task: Task }>();
const weak = computed(() =>
  props.task.items.some(({ grounds }) =>
    grounds.some(({ name, status }) => name === "strong" && status === "doubt"),
  ),
);
</script>

<template>
  <Fold v-if="task.strength || task.strengthNote" class="entry strength">
    <template #title>
      <strong>{{ $t("proof.strength") }}</strong>
      <span class="grow" :class="{ muted: !task.strength }">
        {{ task.strength ? $t("proof.caught", task.strength) : $t("proof.notMeasured") }}
      </span>
      <span v-if="weak" class="chip tinted warn">
        <Icon name="alert" :size="12" />
        {{ $t("proof.weak") }}
      </span>
      <span v-else-if="task.survivors.length" class="chip">
        {{ $t("proof.survivors", task.survivors.length) }}
      </span>
    </template>
    <small class="muted">{{ $t(weak ? "proof.weakHint" : "proof.strengthHint") }}</small>
    <small v-if="task.strengthNote" class="prewrap">{{ task.strengthNote }}</small>
    <template v-for="({ diff, harmless }, index) in task.survivors" :key="index">
      <Diff :diff />
      <small v-if="harmless !== null" class="prewrap">
        <strong>{{ $t("proof.harmless") }}</strong>
        {{ harmless }}
      </small>
    </template>
  </Fold>
</template>

<style scoped>
.fold.strength {
  padding-block: 0;
}
</style>
