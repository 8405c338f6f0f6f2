<script setup lang="ts">
import type { Schemas } from "@/api/types";
import Lines from "@/ui/Lines.vue";
import TextFiles from "@/ui/TextFiles.vue";

const probe = defineModel<Schemas["Probe-Input"]>({ required: true });
</script>

<template>
  <Field :label="$t('schedules.probe')" :hint="$t('schedules.probeHint')">
    <input
      v-model="probe.command"
      required
      class="mono"
      spellcheck="false"
      placeholder="curl -fsS http://localhost:8080/health"
    />
  </Field>
  <Field :label="$t('schedules.apply')" :hint="$t('schedules.applyHint')">
    <input v-model="probe.apply" class="mono" spellcheck="false" />
  </Field>
  <Fold :title="$t('schedules.probeMore')">
    <div class="stack">
      <Field :label="$t('schedules.secrets')" :hint="$t('schedules.secretsHint')">
        <Lines v-model="probe.secrets" placeholder="DEPLOY_TOKEN" />
      </Field>
      <TextFiles v-model="probe.scripts" :label="$t('schedules.addScripts')" />
      <div class="columns">
        <Field
          v-for="limit in ['timeout', 'applyTimeout', 'settle'] as const"
          :key="limit"
          :label="$t(`schedules.seconds.${limit}`)"
        >
          <input
            :value="probe[limit]"
            type="number"
            min="0"
            max="3600"
            step="any"
            :placeholder="$t('form.default')"
            @change="
              probe[limit] = ($event.target as HTMLInputElement).value
                ? ($event.target as HTMLInputElement).valueAsNumber
                : undefined
            "
          />
        </Field>
      </div>
    </div>
  </Fold>
</template>
