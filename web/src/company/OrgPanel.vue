<script setup lang="ts">
import { computed, ref } from "vue";
import { api } from "@/api/client";
import type { Company, Schemas } from "@/api/types";
import GraphCanvas from "@/graph/GraphCanvas.vue";
import { companyLevel } from "@/graph/levels";
import { lacks } from "@/shell/session";
import { lookOf } from "@/ui/looks";
import GraphEditor from "./GraphEditor.vue";
import { asGraph, orgStatus } from "./org";

const props = defineProps<{ company: Company; org: Schemas["OrgGraphView"] }>();
const emit = defineEmits<{ changed: [] }>();
const editing = ref(false);
const graph = computed(() => asGraph(props.org));
const status = computed(() => orgStatus(props.company));

async function replan() {
  await api.POST("/api/companies/{company}/org-graph/replan", {
    params: { path: { company: props.company.id } },
  });
  emit("changed");
}
</script>

<template>
  <section class="card pane">
    <div class="pane-head row">
      <h2>{{ $t("company.orgGraph") }}</h2>
      <Status :status />
      <span class="grow" />
      <Btn
        small
        icon="retry"
        :why="lacks(company) ?? (status === 'planning' ? $t('company.about.planning') : null)"
        @click="replan"
      >
        {{ $t(status === "none" ? "company.planIt" : "company.replan") }}
      </Btn>
      <Btn small icon="edit" :why="lacks(company)" @click="editing = true">
        {{ $t("company.editGraph") }}
      </Btn>
    </div>
    <template v-if="graph.nodes.length">
      <Notice v-if="status !== 'usable'" :tone="lookOf(status).tone">
        <strong>{{ $t(`company.about.${status}`) }}</strong>
        <p>{{ company.statusReason }}</p>
      </Notice>
      <Notice v-else-if="company.statusReason" tone="warn">
        <p class="prewrap">{{ company.statusReason }}</p>
      </Notice>
      <div class="pane drawing">
        <GraphCanvas :drawing="companyLevel(graph, org.violations)" across />
      </div>
    </template>
    <Empty v-else :icon="lookOf(status).icon" :title="$t(`company.about.${status}`)">
      <p class="prewrap">{{ company.statusReason }}</p>
    </Empty>
    <GraphEditor v-if="editing" :company :graph @close="editing = false" @saved="emit('changed')" />
  </section>
</template>

<style scoped>
.drawing {
  height: clamp(220px, 26vh, 340px);
}
.pane > .notice {
  border-radius: 0;
}
</style>
