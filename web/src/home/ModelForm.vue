<script setup lang="ts">
import { computed, reactive, ref, watch } from "vue";
import { api, data } from "@/api/client";
import type { Schemas } from "@/api/types";
import { t } from "@/i18n";
import { me } from "@/shell/session";
import { useSubmit } from "@/ui/submit";

const PROVIDERS: Record<string, string> = {
  anthropic: "Anthropic",
  openai: "OpenAI",
  google: "Google",
  deepseek: "DeepSeek",
};

const { server } = defineProps<{ server: Schemas["ServerView"] }>();
const emit = defineEmits<{ saved: [] }>();

const known = (server.model ? [server.model] : []).concat(server.offeredModels);
const nameAt = (provider: string) =>
  known.find((model) => model.startsWith(`${provider}:`))?.slice(provider.length + 1);
const first = known[0]?.split(":")[0] ?? "anthropic";
const provider = ref(first in PROVIDERS && !server.baseUrl ? first : "other");
const hosted = computed(() => provider.value in PROVIDERS);
const form = reactive({ name: "", baseUrl: server.baseUrl ?? "", apiKey: "" });
const probe = ref<{ ok: boolean; message: string }>();
const hasKey = computed(() =>
  server.offeredModels.some((model) => model.startsWith(`${provider.value}:`)),
);
const tabs = computed(() => [
  ...Object.entries(PROVIDERS).map(([id, label]) => ({ id, label })),
  { id: "other", label: t("model.other") },
]);

watch(
  provider,
  () =>
    Object.assign(form, {
      name: (hosted.value ? nameAt(provider.value) : server.model) ?? "",
      apiKey: "",
    }),
  { immediate: true },
);
watch([provider, form], () => (probe.value = undefined));

const { busy, error, submit } = useSubmit(async () => {
  const name = form.name.trim();
  const body: Schemas["ModelChoice"] = {
    model:
      hosted.value && !name.startsWith(`${provider.value}:`) ? `${provider.value}:${name}` : name,
    baseUrl: (!hosted.value && form.baseUrl.trim()) || null,
    apiKey: form.apiKey.trim() || null,
  };
  const test = () => data(api.POST("/api/server/model/test", { body }));
  let result = await test();
  if (!result.ok && result.tool_mode) {
    body.toolMode = result.tool_mode;
    result = await test();
  }
  if (result.ok) await api.PUT("/api/server/model", { body });
  probe.value = result;
  if (result.ok) emit("saved");
});
</script>

<template>
  <Notice v-if="!me?.admin">{{ $t("model.adminOnly", { model: server.model ?? "—" }) }}</Notice>
  <form v-else class="stack" @submit.prevent="submit">
    <div><Tabs v-model="provider" :tabs :label="$t('model.provider')" pills /></div>
    <Field v-if="!hosted" :label="$t('model.baseUrl')" :hint="$t('model.baseUrlHint')">
      <input v-model="form.baseUrl" type="url" placeholder="http://localhost:11434/v1" />
    </Field>
    <div class="columns">
      <Field :label="$t('model.name')" :hint="$t('model.nameHint')">
        <input v-model="form.name" required spellcheck="false" />
      </Field>
      <Field :label="$t('model.key')" :hint="$t(hasKey ? 'model.keyFound' : 'model.keyHint')">
        <input v-model="form.apiKey" type="password" autocomplete="off" />
      </Field>
    </div>
    <Notice v-if="error || probe" :tone="probe?.ok && !error ? 'good' : 'bad'" role="alert">
      {{ error || probe?.message }}
    </Notice>
    <div class="row">
      <small class="muted grow">{{ $t("model.testHint") }}</small>
      <Btn type="submit" primary :busy>{{ $t("model.testAndSave") }}</Btn>
    </div>
  </form>
</template>
