<script setup lang="ts">
import { ref } from "vue";
import { api, data } from "@/api/client";
import type { Company, Schemas } from "@/api/types";
import GoalFields from "@/goal/GoalFields.vue";
import { router } from "@/router";

const { company, draft } = defineProps<{
  company: Company;
  draft?: Schemas["GoalRequest-Input"];
}>();
const request = ref<Schemas["GoalRequest-Input"]>({ title: "", ...draft });

async function create() {
  const goal = await data(
    api.POST("/api/companies/{company}/goals", {
      params: { path: { company: company.id } },
      body: { ...request.value, planCompany: company.orgGraphStatus === "none" },
    }),
  );
  await router.push(`/goals/${goal.id}`);
}
</script>

<template>
  <FormDialog :title="$t('company.newGoal')" :confirm="$t('form.start')" :action="create">
    <GoalFields v-model="request" :company-id="company.id" />
  </FormDialog>
</template>
