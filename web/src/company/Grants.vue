<script setup lang="ts">
import { api, data } from "@/api/client";
import { useLoad } from "@/api/load";
import type { Company } from "@/api/types";
import { lacks } from "@/shell/session";

const props = defineProps<{ company: Company }>();
const params = { path: { company: props.company.id } };
const { value: grants, reload } = useLoad(
  () => data(api.GET("/api/companies/{company}/grants", { params })),
  [() => props.company.seq],
);
const withdraw = () => api.DELETE("/api/companies/{company}/grants", { params }).then(reload);
</script>

<template>
  <section v-if="grants?.length" class="stack tight">
    <h2>{{ $t("company.grants") }}</h2>
    <div class="card divided">
      <div v-for="({ kind, approve, subject }, index) in grants" :key="index" class="entry row">
        <span>{{ $t(`request.kind.${kind}`) }}</span>
        <code class="muted clip grow" :title="subject">{{ subject }}</code>
        <span class="chip tinted" :class="approve ? 'good' : 'bad'">
          {{ $t(approve ? "company.allowed" : "company.refused") }}
        </span>
      </div>
      <div class="entry row">
        <small class="muted grow">{{ $t("company.withdrawHint") }}</small>
        <Btn small :why="lacks(company, 'owner')" @click="withdraw">
          {{ $t("company.withdraw") }}
        </Btn>
      </div>
    </div>
  </section>
</template>
