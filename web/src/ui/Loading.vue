<script setup lang="ts">
defineProps<{ error?: string }>();
</script>

<template>
  <Empty v-if="error" icon="alert" :title="error" role="alert" />
  <div v-else class="loading muted" role="status" :aria-label="$t('app.loading')">
    <Icon name="busy" :size="18" />
  </div>
</template>

<style scoped>
.loading {
  display: grid;
  place-items: center;
  margin: auto;
  padding: 20px;
}
</style>
