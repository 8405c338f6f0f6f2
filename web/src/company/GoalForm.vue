<script setup lang="ts">
import { reactive, ref } from "vue";
import { api, data } from "@/api/client";
import type { Company, Schemas } from "@/api/types";
import BudgetFields from "@/goal/BudgetFields.vue";
import { router } from "@/router";

const { company } = defineProps<{ company: Company }>();
const form = reactive({
  title: "",
  description: "",
  checks: "",
  plan: false,
  quick: false,
  manual: false,
  priority: 0,
});
const budget = ref<Schemas["Budget-Input"]>({});

async function create() {
  const { manual, checks, priority, ...rest } = form;
  const goal = await data(
    api.POST("/api/companies/{company}/goals", {
      params: { path: { company: company.id } },
      body: {
        ...rest,
        checks: checks.split("\n").filter((line) => line.trim()),
        executionMode: manual ? "manual" : "auto",
        priority: priority || 0,
        budget: budget.value,
        planCompany: company.orgGraphStatus === "none",
      },
    }),
  );
  await router.push(`/goals/${goal.id}`);
}
</script>

<template>
  <FormDialog :title="$t('company.newGoal')" :confirm="$t('form.start')" :action="create">
    <Field :label="$t('form.title')">
      <input v-model="form.title" required :placeholder="$t('form.titleExample')" />
    </Field>
    <Field :label="$t('form.details')"><textarea v-model="form.description" /></Field>
    <Field :label="$t('form.checks')" :hint="$t('form.checksHint')">
      <textarea v-model="form.checks" class="mono" placeholder="pytest -q" spellcheck="false" />
    </Field>
    <div class="stack tight">
      <label v-for="option in ['plan', 'quick', 'manual'] as const" :key="option" class="row">
        <input v-model="form[option]" type="checkbox" />
        {{ $t(`form.option.${option}`) }}
      </label>
    </div>
    <Fold :title="$t('form.limits')">
      <BudgetFields v-model="budget" />
      <Field :label="$t('form.priority')" :hint="$t('form.priorityHint')">
        <input v-model.number="form.priority" type="number" min="-1000" max="1000" />
      </Field>
    </Fold>
  </FormDialog>
</template>
