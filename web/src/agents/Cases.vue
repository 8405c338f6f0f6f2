<script setup lang="ts">
import { ref } from "vue";
import { api } from "@/api/client";
import type { Schemas } from "@/api/types";
import Markdown from "@/text/Markdown.vue";
import Plain from "@/text/Plain.vue";
import CaseForm from "./CaseForm.vue";

const props = defineProps<{
  profile: Schemas["Profile"];
  path: { company: string; agent: string };
  why?: string;
}>();
const emit = defineEmits<{ changed: [] }>();
const [adding, leaving] = [ref(false), ref("")];

function resultOf(id: string) {
  const { score } = props.profile;
  return score ? (score.passed.includes(id) ? "passed" : "failed") : "pending";
}
async function remove() {
  await api.DELETE("/api/companies/{company}/agents/{agent}/cases/{case}", {
    params: { path: { ...props.path, case: leaving.value } },
  });
  emit("changed");
}
</script>

<template>
  <div class="divided">
    <Fold v-for="each in profile.cases" :key="each.id" class="entry">
      <template #title>
        <Status :status="resultOf(each.id)" bare :size="14" />
        <strong class="clip grow">{{ each.title }}</strong>
        <span v-if="each.scope === 'public'" class="chip">{{ $t("agents.scope.public") }}</span>
        <code class="figure">{{ each.id }}</code>
      </template>
      <Markdown v-if="each.description" :text="each.description" />
      <template v-for="{ id, title, command } in each.acceptance.items" :key="id">
        <small v-if="title !== command" class="muted">{{ title }}</small>
        <Plain v-if="command" :text="command" />
      </template>
      <div class="row">
        <small class="muted grow" :title="each.path">
          {{ $t("agents.fileCount", each.fileCount) }}
        </small>
        <Btn v-if="each.scope === 'company'" small icon="trash" :why @click="leaving = each.id">
          {{ $t("app.delete") }}
        </Btn>
      </div>
    </Fold>
    <div class="entry row">
      <small class="muted grow">{{ $t("agents.casesHint") }}</small>
      <Btn icon="plus" :why @click="adding = true">{{ $t("agents.addCase") }}</Btn>
    </div>
    <CaseForm v-if="adding" :path @close="((adding = false), emit('changed'))" />
    <FormDialog
      v-if="leaving"
      :title="$t('app.deleteNamed', { name: leaving })"
      :confirm="$t('app.delete')"
      :action="remove"
      danger
      @close="leaving = ''"
    >
      <p>{{ $t("agents.deleteCaseHint") }}</p>
    </FormDialog>
  </div>
</template>
