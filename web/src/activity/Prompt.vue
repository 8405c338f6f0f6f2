<script setup lang="ts">
import { computed } from "vue";
import type { JournalEvent } from "@/api/types";
import Plain from "@/text/Plain.vue";
import { promptAt } from "./turns";

const props = defineProps<{ events: JournalEvent[]; seq?: number; title: string }>();
const prompt = computed(() => promptAt(props.events, props.seq));
const outside = computed(() => props.events.some(({ type }) => type === "outside.opened"));
</script>

<template>
  <Modal :title size="wide">
    <template v-if="prompt">
      <p class="muted">{{ $t(outside ? "activity.outsidePromptHint" : "activity.promptHint") }}</p>
      <Fold v-if="!outside" :title="$t('activity.tools', { n: prompt.tools.length })">
        <Plain :text="JSON.stringify(prompt.tools, null, 2)" :lines="400" />
      </Fold>
      <div v-for="({ role, text }, index) in prompt.messages" :key="index" class="stack tight">
        <span class="caption">{{ $t(`activity.role.${role}`) }}</span>
        <Plain :text :lines="index < 2 ? 400 : 20" />
      </div>
    </template>
  </Modal>
</template>
