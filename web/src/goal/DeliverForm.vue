<script setup lang="ts">
import { ref } from "vue";
import type { Goal } from "@/api/types";
import { deliver } from "./controls";

/** For work that could not be delivered as it was asked for. */
const { goal } = defineProps<{ goal: Goal }>();
const asBranch = ref(true);
const name = ref(goal.delivery?.branch ?? `glassfirm/${goal.id}`);

async function save() {
  const { problem } = await deliver(goal.id, asBranch.value ? name.value.trim() : null);
  if (problem) throw new Error(problem);
}
</script>

<template>
  <FormDialog :title="$t('goal.deliverElsewhere')" :confirm="$t('goal.deliver')" :action="save">
    <label class="row">
      <input v-model="asBranch" type="checkbox" />
      {{ $t("form.option.branch") }}
    </label>
    <Field v-if="asBranch" :label="$t('form.branchName')">
      <input v-model="name" required class="mono" spellcheck="false" />
    </Field>
  </FormDialog>
</template>
