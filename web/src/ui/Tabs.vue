<script setup lang="ts">
const props = defineProps<{
  label: string;
  tabs: { id: string; label: string; count?: string | number }[];
  pills?: boolean;
}>();
const chosen = defineModel<string>({ required: true });

function move(event: KeyboardEvent, index: number) {
  const count = props.tabs.length;
  const to = { ArrowRight: index + 1, ArrowLeft: index - 1 + count, Home: 0, End: count - 1 }[
    event.key
  ];
  if (to === undefined) return;
  event.preventDefault();
  chosen.value = props.tabs[to % count]!.id;
  ((event.target as HTMLElement).parentElement?.children[to % count] as HTMLElement).focus();
}
</script>

<template>
  <div role="tablist" :aria-label="label" :class="pills ? 'pills' : 'tabs'">
    <button
      v-for="(tab, index) in tabs"
      :key="tab.id"
      type="button"
      role="tab"
      :aria-selected="tab.id === chosen"
      :tabindex="tab.id === chosen ? 0 : -1"
      @click="chosen = tab.id"
      @keydown="move($event, index)"
    >
      {{ tab.label }}
      <small v-if="tab.count" class="muted">{{ tab.count }}</small>
    </button>
  </div>
</template>

<style scoped>
.tabs {
  display: flex;
  flex: none;
  height: 40px;
  padding: 0 6px;
  overflow-x: auto;
  box-shadow: inset 0 -1px var(--line);
  scrollbar-width: none;
}
.tabs button {
  padding: 0 9px;
  color: var(--muted);
  font-weight: 550;
  white-space: nowrap;
  outline-offset: -3px;
}
.tabs button:hover {
  color: var(--text);
}
.tabs [aria-selected="true"] {
  color: var(--text);
  box-shadow: inset 0 -2px var(--accent);
}
small {
  margin-left: 2px;
  font-size: 11px;
  font-variant-numeric: tabular-nums;
}
</style>
