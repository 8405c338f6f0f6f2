<script setup lang="ts">
import { ref } from "vue";
import { api } from "@/api/client";
import type { Company } from "@/api/types";
import { t } from "@/i18n";
import { router } from "@/router";

const { company } = defineProps<{ company: Company }>();
const typed = ref("");

async function remove() {
  if (typed.value.trim() !== company.id) throw new Error(t("company.typeId", { id: company.id }));
  await api.DELETE("/api/companies/{company}", { params: { path: { company: company.id } } });
  await router.push("/");
}
</script>

<template>
  <FormDialog
    :title="$t('app.deleteNamed', { name: company.name })"
    :confirm="$t('app.delete')"
    :action="remove"
    danger
  >
    <p>{{ $t(company.dir ? "company.deleteHint" : "company.deleteHintNoFolder") }}</p>
    <Field :label="$t('company.typeId', { id: company.id })">
      <input v-model="typed" required autocomplete="off" spellcheck="false" />
    </Field>
  </FormDialog>
</template>
