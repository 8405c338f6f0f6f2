<script setup lang="ts">
import type { Schemas } from "@/api/types";
import { bytes, whole } from "@/format";
import Plain from "@/text/Plain.vue";

/** What a delivery asks to have confirmed, and how its merged result fared in the checks. */
defineProps<{ delivery: Schemas["Delivery"] }>();
</script>

<template>
  <div v-for="concern in delivery.concerns" :key="concern.kind" class="stack tight">
    <h3 class="caption">{{ $t(`delivery.concern.${concern.kind}`) }}</h3>
    <p class="prewrap">{{ concern.summary }}</p>
    <p v-for="file in concern.files" :key="file.path" class="row">
      <code class="grow clip" :title="file.path">{{ file.path }}</code>
      <span class="figure">{{ bytes(file.bytes) }}</span>
    </p>
    <small v-if="concern.more" class="muted">
      {{ $t("delivery.more", { n: whole(concern.more) }) }}
    </small>
  </div>
  <div v-if="delivery.merged" class="stack tight">
    <h3 class="caption">{{ $t("delivery.merged") }}</h3>
    <p class="prewrap muted">
      {{ $t("delivery.differing", { paths: delivery.merged.differing.slice(0, 8).join(", ") }) }}
    </p>
    <template v-for="(check, index) in delivery.merged.checks" :key="index">
      <p class="row">
        <Status :status="check.passed ? 'passed' : 'failed'" />
        <span class="grow clip" :title="check.command">{{ check.title }}</span>
      </p>
      <Plain v-if="check.output" :text="check.output" :lines="8" />
    </template>
    <p v-if="!delivery.merged.checks.length" class="warn">
      {{ $t(delivery.merged.skipped ? "delivery.skipped" : "delivery.noChecks") }}
    </p>
  </div>
</template>
