import { computed } from "vue";
import { router } from "./router";

type Changes = Record<string, string | undefined>;
let pending: Changes | undefined;

/** Filters and selection live in the address. Changes made in one tick become one navigation. */
export function setQuery(changes: Changes) {
  if (!pending) {
    queueMicrotask(() => {
      const query = { ...router.currentRoute.value.query, ...pending };
      pending = undefined;
      void router.replace({ query });
    });
  }
  pending = { ...pending, ...changes };
}

export function useQuery(name: string, fallback = "") {
  return computed({
    get: () => String(router.currentRoute.value.query[name] ?? fallback),
    set: (value) => setQuery({ [name]: value === fallback ? undefined : value }),
  });
}
