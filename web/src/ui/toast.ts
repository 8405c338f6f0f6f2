import { shallowRef } from "vue";

export const toast = shallowRef<{ text: string; bad: boolean }>();
let timer: number | undefined;

export function tell(text: string, bad = false) {
  toast.value = { text, bad };
  clearTimeout(timer);
  timer = window.setTimeout(() => (toast.value = undefined), bad ? 10_000 : 4000);
}
