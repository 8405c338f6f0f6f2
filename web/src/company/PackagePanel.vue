<script setup lang="ts">
import { shallowRef } from "vue";
import { api, data } from "@/api/client";
import { useLoad } from "@/api/load";
import type { Company, Schemas } from "@/api/types";
import ScheduleForm from "@/schedules/ScheduleForm.vue";
import { lacks } from "@/shell/session";
import GoalForm from "./GoalForm.vue";
import PackageNotes from "./PackageNotes.vue";

/** What came with an imported company. Its tasks wait here: an import starts nothing. */
const { company } = defineProps<{ company: Company }>();
const { value: found } = useLoad(() =>
  data(api.GET("/api/companies/{company}/package", { params: { path: { company: company.id } } })),
);
type Task = Schemas["PackageView"]["tasks"][number];
const [starting, scheduling] = [shallowRef<Task>(), shallowRef<Task>()];
const goalOf = ({ title, description }: Task) => ({ title, description });
</script>

<template>
  <section
    v-if="found && found.tasks.length + found.unused.length + found.remarks.length"
    class="stack tight"
  >
    <h2>{{ $t("packages.from") }}</h2>
    <div class="card divided">
      <div v-for="(task, index) in found.tasks" :key="index" class="entry row">
        <span class="grow">
          <strong>{{ task.title }}</strong>
          <small class="muted clamp">{{ task.description }}</small>
        </span>
        <Btn
          v-if="task.recurring"
          small
          icon="schedule"
          :why="lacks(company)"
          @click="scheduling = task"
        >
          {{ $t("packages.schedule") }}
        </Btn>
        <Btn small icon="play" :why="lacks(company)" @click="starting = task">
          {{ $t("form.start") }}
        </Btn>
      </div>
      <div v-if="found.unused.length + found.remarks.length" class="entry">
        <PackageNotes :found />
      </div>
    </div>
    <GoalForm v-if="starting" :company :draft="goalOf(starting)" @close="starting = undefined" />
    <ScheduleForm
      v-if="scheduling"
      :company
      :draft="{
        name: scheduling.slug,
        goal: goalOf(scheduling),
        ...(scheduling.cron && { cron: scheduling.cron }),
        ...(scheduling.timezone && { timezone: scheduling.timezone }),
      }"
      @close="scheduling = undefined"
    />
  </section>
</template>
