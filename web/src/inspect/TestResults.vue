<script setup lang="ts">
import { VList } from "virtua/vue";
import { computed, ref } from "vue";
import type { Schemas } from "@/api/types";
import { whole } from "@/format";
import Plain from "@/text/Plain.vue";

const ROW_PX = 24;
const TONES = { failed: "bad", known: "warn", passed: "good", skipped: "muted" };

const props = defineProps<{
  tests: Schemas["TestResult"][];
  /** The ids of tests that failed before any work. */
  known: string[];
  /** Only the counts, for a narrow place. */
  brief?: boolean;
}>();
const groups = computed(() => {
  const known = new Set(props.known);
  const found = Object.groupBy(props.tests, ({ id, status }) =>
    status === "failed" && known.has(id) ? "known" : status,
  );
  return { failed: [], known: [], passed: [], skipped: [], ...found };
});
const failures = computed(() => [...groups.value.failed, ...groups.value.known]);
const limit = ref(10);

const others = computed(() => [...groups.value.skipped, ...groups.value.passed]);
const keyword = ref("");
const matching = computed(() => {
  const wanted = keyword.value.trim().toLowerCase();
  return others.value.filter(({ id }) => id.toLowerCase().includes(wanted));
});
</script>

<template>
  <div class="stack tight" role="group" :aria-label="$t('tests.title')">
    <div class="row tight wrap">
      <template v-for="(tone, kind) in TONES" :key="kind">
        <span v-if="groups[kind].length" class="chip tinted" :class="tone">
          {{ $t(`tests.count.${kind}`, { n: whole(groups[kind].length) }, groups[kind].length) }}
        </span>
      </template>
    </div>
    <template v-if="!brief">
      <div v-for="(test, index) in failures.slice(0, limit)" :key="index" class="stack tight">
        <div class="row tight">
          <Status status="failed" bare :size="13" />
          <code class="prewrap grow">{{ test.id }}</code>
          <span v-if="index >= groups.failed.length" class="chip tinted warn">
            {{ $t("tests.known") }}
          </span>
        </div>
        <Plain v-if="test.message" :text="test.message" :lines="6" />
      </div>
      <Btn v-if="failures.length > limit" ghost small @click="limit += 200">
        {{ $t("app.showMore", { n: whole(failures.length - limit) }) }}
      </Btn>
      <Fold v-if="others.length" :title="$t('tests.others', { n: whole(others.length) })">
        <input
          v-if="others.length > 10"
          v-model="keyword"
          type="search"
          :aria-label="$t('tests.find')"
          :placeholder="$t('tests.find')"
        />
        <VList
          v-if="matching.length"
          v-slot="{ item: test, index }"
          :data="matching"
          :item-size="ROW_PX"
          :style="{ height: `${Math.min(matching.length, 10) * ROW_PX}px` }"
          tabindex="0"
        >
          <div :key="index" class="row tight" :style="{ minHeight: `${ROW_PX}px` }">
            <Status :status="test.status" bare :size="13" />
            <code class="prewrap">{{ test.id }}</code>
            <small class="muted clip grow" :title="test.message">{{ test.message }}</small>
          </div>
        </VList>
        <small v-else class="muted">{{ $t("tests.noMatch") }}</small>
      </Fold>
    </template>
  </div>
</template>
