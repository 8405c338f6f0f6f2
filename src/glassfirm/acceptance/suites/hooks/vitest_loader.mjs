// Has the module that defines vitest's main class hand that class to vitest_hook.cjs.
import hook from "./vitest_hook.cjs";

export async function load(url, context, next) {
  return hook.announcing(url, await next(url, context));
}
