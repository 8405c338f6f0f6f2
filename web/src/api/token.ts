import { useStorage } from "@vueuse/core";

export const token = useStorage("glassfirm.token", "");

/** A sign-in link's token must not stay in the address, where it would be copied and bookmarked. */
function takeFromAddress() {
  const given = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!given) return;
  history.replaceState(history.state, "", location.pathname + location.search);
  token.value = new URLSearchParams(`token=${given.replaceAll("+", "%2B")}`).get("token") ?? "";
}

takeFromAddress();
addEventListener("popstate", takeFromAddress);
