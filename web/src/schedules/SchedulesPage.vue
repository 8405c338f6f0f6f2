<script setup lang="ts">
import { computed, ref } from "vue";
import { api, data } from "@/api/client";
import { useLoad } from "@/api/load";
import type { Company } from "@/api/types";
import { t } from "@/i18n";
import { lacks, useTrail } from "@/shell/session";
import ScheduleForm from "./ScheduleForm.vue";
import ScheduleRows from "./ScheduleRows.vue";

useTrail(() => [{ label: t("schedules.title") }]);
const { value: all, error } = useLoad(
  async () => {
    const [schedules, companies] = await Promise.all([
      data(api.GET("/api/schedules")),
      data(api.GET("/api/companies")),
    ]);
    return { schedules, companies };
  },
  [],
  3000,
);
const mine = computed(() => all.value?.companies.filter((company) => !lacks(company)) ?? []);
const choosing = ref(false);
const company = ref<Company>();

function create(chosen = mine.value.length === 1 ? mine.value[0] : undefined) {
  [company.value, choosing.value] = [chosen, !chosen];
}
</script>

<template>
  <main class="page">
    <div class="row top wrap">
      <div class="grow">
        <h1>{{ $t("schedules.title") }}</h1>
        <p class="muted">{{ $t("schedules.about") }}</p>
      </div>
      <Btn icon="plus" :why="mine.length ? null : $t('schedules.needsCompany')" @click="create()">
        {{ $t("schedules.new") }}
      </Btn>
    </div>
    <Loading v-if="!all" :error />
    <template v-else>
      <Notice v-if="error" tone="warn">{{ error }}</Notice>
      <ScheduleRows v-if="all.schedules.length" v-bind="all" />
      <div v-else class="card">
        <Empty icon="schedule" :title="$t('schedules.none')">{{ $t("schedules.noneHint") }}</Empty>
      </div>
    </template>
    <Modal v-if="choosing" :title="$t('schedules.whose')" @close="choosing = false">
      <div class="card divided">
        <button v-for="each in mine" :key="each.id" class="entry row" @click="create(each)">
          <span class="grow clip">{{ each.name }}</span>
          <Icon name="next" class="muted" />
        </button>
      </div>
    </Modal>
    <ScheduleForm v-if="company" :company @close="company = undefined" />
  </main>
</template>
