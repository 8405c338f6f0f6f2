<script setup lang="ts">
/** Drags the edge of a side pane, whose width is a percentage of the parent's. */
const props = defineProps<{ label: string; side: "left" | "right" }>();
const width = defineModel<number>({ required: true });
const [MIN, MAX] = [18, 45];
const set = (to: number) => (width.value = Math.min(MAX, Math.max(MIN, to)));
const nudge = (by: number) => set(width.value + (props.side === "left" ? by : -by));
const grab = (event: PointerEvent) =>
  (event.target as HTMLElement).setPointerCapture(event.pointerId);

function drag(event: PointerEvent) {
  const handle = event.target as HTMLElement;
  if (!handle.hasPointerCapture(event.pointerId)) return;
  const box = handle.parentElement!.getBoundingClientRect();
  set((100 * Math.abs(event.clientX - box[props.side])) / box.width);
}
</script>

<template>
  <div
    class="splitter"
    role="separator"
    tabindex="0"
    aria-orientation="vertical"
    :aria-label="label"
    :aria-valuenow="Math.round(width)"
    :aria-valuemin="MIN"
    :aria-valuemax="MAX"
    @pointerdown.prevent="grab"
    @pointermove="drag"
    @keydown.left="nudge(-2)"
    @keydown.right="nudge(2)"
  />
</template>

<style scoped>
.splitter {
  position: relative;
  z-index: 2;
  background: var(--line);
  cursor: col-resize;
  touch-action: none;
}
.splitter::after {
  content: "";
  position: absolute;
  inset: 0 -3px;
}
.splitter:hover {
  background: var(--accent);
}
</style>
