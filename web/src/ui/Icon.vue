<script setup lang="ts">
import { icons, type IconName } from "./icons";

const { size = 15 } = defineProps<{ name: IconName; size?: number }>();
</script>

<template>
  <component
    :is="icons[name]"
    :size
    class="icon"
    :class="{ spin: name === 'busy' }"
    aria-hidden="true"
  />
</template>
