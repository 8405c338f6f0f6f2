<script setup lang="ts">
import { computed, type Component } from "vue";
import { useQuery } from "@/address";
import { useRoom } from "@/goal/room";
import { t } from "@/i18n";
import EventsTab from "./EventsTab.vue";
import FilesTab from "./FilesTab.vue";
import ItemsTab from "./ItemsTab.vue";
import PlanTab from "./PlanTab.vue";
import StatsTab from "./StatsTab.vue";

const TABS: Record<string, Component> = {
  items: ItemsTab,
  files: FilesTab,
  stats: StatsTab,
  plan: PlanTab,
  events: EventsTab,
};

const { tasks } = useRoom();
const asked = useQuery("tab", "items");
const tab = computed(() => (Object.hasOwn(TABS, asked.value) ? asked.value : "items"));
const tabs = computed(() => {
  const items = tasks.value.flatMap((task) => task.items);
  const count = items.length
    ? `${items.filter((item) => item.evidence).length}/${items.length}`
    : "";
  return Object.keys(TABS).map((id) => ({
    id,
    label: t(`${id}.title`),
    count: id === "items" ? count : "",
  }));
});
</script>

<template>
  <section class="pane" :aria-label="$t('goal.details')">
    <Tabs
      :model-value="tab"
      :tabs
      :label="$t('goal.details')"
      @update:model-value="asked = $event"
    />
    <div class="pane grow" role="tabpanel" :aria-label="$t(`${tab}.title`)">
      <component :is="TABS[tab]" />
    </div>
  </section>
</template>
