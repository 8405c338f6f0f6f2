<script setup lang="ts">
import { useStorage } from "@vueuse/core";
import ActivityPane from "@/activity/ActivityPane.vue";
import Board from "@/board/Board.vue";
import Evidence from "@/inspect/Evidence.vue";
import InspectPane from "@/inspect/InspectPane.vue";
import { useQuery } from "@/address";
import { useTrail } from "@/shell/session";
import Splitter from "@/ui/Splitter.vue";
import GoalHeader from "./GoalHeader.vue";
import GraphPane from "./GraphPane.vue";
import ReplayBar from "./ReplayBar.vue";
import { openRoom } from "./room";

const { id } = defineProps<{ id: string; view?: string }>();
const { goal, company, error } = openRoom(id);
const item = useQuery("item");
const widths = useStorage("glassfirm.panes", { left: 30, right: 31 });

useTrail(() =>
  company.value
    ? [
        { label: company.value.name, to: `/companies/${company.value.id}` },
        { label: goal.value.title },
      ]
    : [],
);
</script>

<template>
  <main v-if="!goal" class="page"><Loading :error /></main>
  <main v-else class="goal">
    <GoalHeader />
    <Board v-if="view" />
    <div
      v-else
      class="panes"
      :style="{ '--left': `${widths.left}%`, '--right': `${widths.right}%` }"
    >
      <GraphPane />
      <Splitter v-model="widths.left" side="left" :label="$t('goal.graphWidth')" />
      <ActivityPane />
      <Splitter v-model="widths.right" side="right" :label="$t('goal.detailsWidth')" />
      <InspectPane />
    </div>
    <ReplayBar />
    <Evidence v-if="item" :key="item" :address="item" @close="item = ''" />
  </main>
</template>

<style scoped>
.goal {
  flex: 1;
  display: flex;
  flex-direction: column;
  min-height: 0;
}
.panes {
  flex: 1;
  display: grid;
  grid-template: minmax(0, 1fr) / var(--left) 1px minmax(0, 1fr) 1px var(--right);
  min-height: 0;
}
@media (max-width: 900px) {
  .panes {
    grid-template: 70vh 1px 80vh 1px 80vh / minmax(0, 1fr);
    overflow: auto;
  }
  .splitter {
    pointer-events: none;
  }
}
</style>
