<script setup lang="ts">
import { computed, ref } from "vue";
import { parseDiff } from "./diff";

const { diff, lines = 16 } = defineProps<{ diff: string; lines?: number }>();
const parsed = computed(() => parseDiff(diff));
const asked = ref(lines);
/** The button would take the place of the last few lines. */
const limit = computed(() => (parsed.value.length > asked.value + 3 ? asked.value : Infinity));
const SIGNS: Record<string, string> = { add: "+", remove: "−" };
</script>

<template>
  <div class="diff mono">
    <div
      v-for="(line, index) in parsed.slice(0, limit)"
      :key="index"
      class="line"
      :class="line.kind"
    >
      <template v-if="line.number">
        <span class="number">{{ line.number }}</span>
        <span class="sign">{{ SIGNS[line.kind] }}</span>
      </template>
      <span class="prewrap grow">{{ line.text }}</span>
    </div>
    <button v-if="parsed.length > limit" type="button" class="more" @click="asked += 5000">
      {{ $t("app.moreLines", parsed.length - limit) }}
    </button>
  </div>
</template>

<style scoped>
.diff {
  border: 1px solid var(--line);
  border-radius: 7px;
  background: var(--sunken);
  font-size: 11.5px;
  overflow: hidden;
}
.line {
  display: flex;
  padding-right: 8px;
}
.number {
  flex: none;
  min-width: 34px;
  color: var(--muted);
  text-align: right;
  user-select: none;
}
.sign {
  flex: none;
  width: 20px;
  text-align: center;
  user-select: none;
}
.add {
  background: color-mix(in srgb, #16b364 11%, var(--panel));
}
.add .sign {
  color: var(--good);
}
.remove {
  background: color-mix(in srgb, #f04438 10%, var(--panel));
}
.remove .sign {
  color: var(--bad);
}
.hunk {
  padding: 2px 10px;
  color: var(--muted);
}
.file {
  padding: 5px 10px;
  background: var(--hover);
  font-weight: 650;
}
.more {
  width: 100%;
  padding: 4px 10px;
  border-top: 1px solid var(--line);
  color: var(--accent);
  font: 12px/1.5 var(--sans);
}
</style>
