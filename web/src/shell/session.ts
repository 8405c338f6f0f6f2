import { useStorage, useTitle } from "@vueuse/core";
import { onScopeDispose, shallowRef, watchEffect } from "vue";
import type { Company, Schemas } from "@/api/types";
import { t } from "@/i18n";

export const me = shallowRef<Schemas["User"]>();

export const theme = useStorage("glassfirm.theme", "auto");
watchEffect(() => (document.documentElement.dataset.theme = theme.value));

const ROLES = ["viewer", "operator", "owner"] as const;

/** Why the person may not do what takes this role; undefined if they may. */
export function lacks(company: Company | undefined, needs: "operator" | "owner" = "operator") {
  if (me.value?.admin) return undefined;
  const role = company?.members[me.value?.name ?? ""] ?? "viewer";
  if (ROLES.indexOf(role) >= ROLES.indexOf(needs)) return undefined;
  return t("app.lacksRole", { role: t(`app.role.${role}`), needs: t(`app.role.${needs}`) });
}

export interface Crumb {
  label: string;
  to?: string;
}
export const trail = shallowRef<Crumb[]>([]);

/** Where a page stands, for the top bar and the browser's tab. */
export function useTrail(crumbs: () => Crumb[]) {
  watchEffect(() => (trail.value = crumbs()));
  useTitle(() => [crumbs().at(-1)?.label, "Glassfirm"].filter(Boolean).join(" · "), {
    restoreOnUnmount: false,
  });
  onScopeDispose(() => (trail.value = []));
}
