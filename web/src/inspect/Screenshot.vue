<script setup lang="ts">
import { useObjectUrl } from "@vueuse/core";
import { ref } from "vue";
import { api, data } from "@/api/client";
import { useLoad } from "@/api/load";
import { useRoom } from "@/goal/room";

const props = defineProps<{ name: string }>();
const { path } = useRoom();
const { value: picture, error } = useLoad(() =>
  data(
    api.GET("/api/goals/{goal}/screenshots/{name}", {
      params: { path: { ...path, name: props.name } },
      parseAs: "blob",
    }),
  ),
);
const url = useObjectUrl(picture);
const large = ref(false);
</script>

<template>
  <button v-if="url" type="button" :aria-pressed="large" @click="large = !large">
    <img :src="url" :alt="$t('items.screenshot')" :class="{ large }" />
  </button>
  <Loading v-else :error />
</template>

<style scoped>
img {
  display: block;
  max-width: 100%;
  max-height: 220px;
  border: 1px solid var(--line);
  border-radius: 7px;
  cursor: zoom-in;
}
.large {
  max-height: none;
  cursor: zoom-out;
}
</style>
