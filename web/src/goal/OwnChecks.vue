<script setup lang="ts">
import { computed, ref } from "vue";
import { api } from "@/api/client";
import type { Schemas } from "@/api/types";
import CheckForm from "./CheckForm.vue";
import { useRoom } from "./room";

type Typed = { command: string; guard: boolean };

/** The person's own checks, to add, edit and drop. `first` is the one to start editing. */
const props = defineProps<{ first: string }>();
const { path, goal, checksFixed, act } = useRoom();
const own = computed(() => goal.value.checks.filter(({ fromGoal }) => !fromGoal));
/** A copy, so that what is typed stays even if someone else changes that check meanwhile. */
const editing = ref(checksFixed.value ? undefined : own.value.find(({ id }) => id === props.first));
const adding = ref(!checksFixed.value && !own.value.length);
const dropping = ref<string>();
const rows = computed(() => {
  const gone = editing.value && !own.value.some(({ id }) => id === editing.value?.id);
  return gone ? [...own.value, editing.value!] : own.value;
});

const at = ({ id }: Schemas["GuardView"]) => ({ path: { ...path, check: id } });
const add = (body: Typed) => act(api.POST("/api/goals/{goal}/checks", { params: { path }, body }));
const edit = (check: Schemas["GuardView"], body: Typed) =>
  act(api.PUT("/api/goals/{goal}/checks/{check}", { params: at(check), body }));
const drop = (check: Schemas["GuardView"]) =>
  act(api.DELETE("/api/goals/{goal}/checks/{check}", { params: at(check) }));
</script>

<template>
  <Modal :title="$t('checks.title')" size="wide">
    <template #head><Status :status="goal.status" /></template>
    <p class="muted">{{ $t("checks.hint") }}</p>
    <Notice v-if="goal.obstacle === 'setup'" tone="warn">{{ goal.statusReason }}</Notice>
    <div v-if="rows.length || adding" class="card divided">
      <template v-for="check in rows" :key="check.id">
        <CheckForm
          v-if="check.id === editing?.id"
          :check
          :save="(typed) => edit(check, typed)"
          @close="editing = undefined"
        />
        <div v-else class="entry stack tight" role="group" :aria-label="check.command">
          <div class="row">
            <Status :status="check.evidence ?? check.status" bare :size="14" />
            <code class="grow prewrap">{{ check.command }}</code>
            <span v-if="check.guard" class="chip">{{ $t("items.guard") }}</span>
            <Btn
              ghost
              small
              icon="edit"
              :label="$t('app.edit')"
              :why="checksFixed ?? (editing && $t('checks.oneAtATime'))"
              @click="editing = check"
            />
            <Btn
              ghost
              small
              icon="trash"
              :label="$t('checks.drop')"
              :why="checksFixed"
              @click="dropping = check.id"
            />
          </div>
          <div v-if="dropping === check.id" class="row tight wrap end">
            <small class="muted">{{ $t("checks.dropHint") }}</small>
            <Btn small @click="dropping = undefined">{{ $t("app.cancel") }}</Btn>
            <Btn
              small
              primary
              class="danger"
              @click="drop(check).then(() => (dropping = undefined))"
            >
              {{ $t("checks.dropIt") }}
            </Btn>
          </div>
        </div>
      </template>
      <CheckForm v-if="adding" :save="add" @close="adding = false" />
    </div>
    <div v-if="!adding">
      <Btn icon="plus" :why="checksFixed" @click="adding = true">{{ $t("checks.add") }}</Btn>
    </div>
  </Modal>
</template>
