<script setup lang="ts">
import { lookOf } from "@/ui/looks";
import type { Box } from "./drawing";

defineProps<{ box: Box; selected: boolean }>();
</script>

<template>
  <button
    type="button"
    class="box"
    :class="[
      box.faults?.length ? 'bad' : lookOf(box.status ?? '').tone,
      box.status,
      { fixed: box.fixed },
    ]"
    :aria-pressed="selected"
    :title="box.title"
    :data-node="box.id"
  >
    <span class="row top head">
      <Status v-if="box.status" :status="box.status" bare />
      <Icon v-else name="user" />
      <span class="grow names">
        <strong :class="box.tall ? 'clamp' : 'clip'">{{ box.title }}</strong>
        <small v-if="box.caption" class="clip muted">{{ box.caption }}</small>
      </span>
      <small
        v-if="(box.attempts ?? 0) > 1"
        class="warn"
        :title="$t('graph.attempts', box.attempts!)"
      >
        ×{{ box.attempts }}
      </small>
    </span>
    <span v-if="box.parts?.length" class="parts">
      <span
        v-for="part in box.parts"
        :key="part.name"
        class="row part"
        :class="{ now: part.status === 'running' }"
      >
        <Status :status="part.status" bare :size="12" />
        <span class="clip">{{ part.name }}</span>
      </span>
    </span>
    <span v-if="box.faults?.length" class="parts bad">
      <span v-for="fault in box.faults" :key="fault" class="row part">
        <Icon name="alert" :size="12" />
        {{ fault }}
      </span>
    </span>
  </button>
</template>

<style scoped>
.box {
  display: flex;
  flex-direction: column;
  width: 100%;
  height: 100%;
  border: 1px solid color-mix(in srgb, var(--tint) 50%, var(--panel));
  border-radius: 9px;
  background: var(--raised);
  box-shadow: var(--shadow);
  line-height: 16px;
  overflow: hidden;
  transition:
    border-color 0.2s,
    box-shadow 0.2s;
}
.box:hover,
.box.running,
.box.bad {
  border-color: currentColor;
}
.box.running {
  box-shadow: 0 0 0 3px color-mix(in srgb, currentColor 16%, transparent);
}
.box[aria-pressed="true"] {
  box-shadow:
    0 0 0 2px var(--ground),
    0 0 0 4px var(--accent);
}
.fixed {
  border-radius: 18px;
}
.head {
  flex: 1;
  gap: 7px;
  width: 100%;
  padding: 9px 10px;
}
.box:not(.muted) .head {
  background: color-mix(in srgb, var(--tint) 8%, transparent);
}
.names {
  display: grid;
  color: var(--text);
  font-size: 12.5px;
}
.names {
  align-content: space-between;
  align-self: stretch;
}
small {
  font-size: 11px;
}
.parts {
  width: 100%;
  padding: 4px 0;
  border-top: 1px solid var(--line);
  color: var(--muted);
}
.part {
  height: 19px;
  padding: 0 11px;
  font-size: 11.5px;
}
.now {
  color: var(--text);
  font-weight: 550;
}
.parts.bad {
  color: var(--bad);
}
</style>
