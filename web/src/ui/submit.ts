import { ref } from "vue";
import { messageOf } from "@/api/client";

/** A form's submission: one at a time, with its refusal kept beside what was typed. */
export function useSubmit(action: () => Promise<unknown>) {
  const busy = ref(false);
  const error = ref("");
  async function submit() {
    if (busy.value) return;
    [busy.value, error.value] = [true, ""];
    await action().catch((cause) => (error.value = messageOf(cause)));
    busy.value = false;
  }
  return { busy, error, submit };
}
