<script setup lang="ts">
import { computed } from "vue";
import { lookOf } from "./looks";

const props = defineProps<{ status: string; bare?: boolean; size?: number }>();
const look = computed(() => lookOf(props.status));
</script>

<template>
  <span
    v-if="bare"
    class="bare"
    :class="look.tone"
    role="img"
    :aria-label="$t(`status.${status}`)"
    :title="$t(`status.${status}`)"
  >
    <Icon :name="look.icon" :size />
  </span>
  <span v-else class="chip tinted" :class="look.tone">
    <Icon :name="look.icon" :size="12" />
    {{ $t(`status.${status}`) }}
  </span>
</template>

<style scoped>
.bare {
  display: inline-flex;
  flex: none;
}
</style>
