import { usePreferredLanguages, useStorage } from "@vueuse/core";
import { computed, watchEffect } from "vue";
import { createI18n } from "vue-i18n";

type Catalogue = Record<string, string | Record<string, string>>;

/** Each file `messages/<locale>/<area>.json` holds the keys `<area>.*`. */
export const messages: Record<string, Record<string, Catalogue>> = {};
const files = import.meta.glob<Catalogue>("./messages/*/*.json", {
  eager: true,
  import: "default",
});
for (const [path, catalogue] of Object.entries(files)) {
  const [locale, area] = path.replace(".json", "").split("/").slice(-2) as [string, string];
  (messages[locale] ??= {})[area] = catalogue;
}

const preferred = usePreferredLanguages();
export const language = useStorage("glassfirm.language", "auto");
export const locale = computed(() => {
  if (language.value in messages) return language.value;
  return preferred.value.find((tag) => /^(en|zh)/i.test(tag))?.startsWith("zh") ? "zh-CN" : "en";
});

export const i18n = createI18n({ legacy: false, fallbackLocale: "en", messages });
export const t = i18n.global.t;

watchEffect(() => (document.documentElement.lang = i18n.global.locale.value = locale.value));
