// vitest. A reporter given as a flag would replace the project's own, so this reads the state of
// vitest's main object. Not every version exports its class, which is why a loader fetches it.
"use strict";
const Module = require("module");
const { pathToFileURL } = require("url");
const { Run, hide, why } = require("./runs.cjs");

const KEY = "glassfirm.vitest";

function announcing(url, loaded) {
  if (!/\/vitest\/dist\//.test(url) || !loaded.source) return loaded;
  const source = Buffer.from(loaded.source).toString();
  if (!/^(class Vitest|(var|let|const) Vitest = class( \w+)?) \{/m.test(source)) return loaded;
  return { ...loaded, source: `${source}\n;globalThis[Symbol.for("${KEY}")]?.(Vitest);` };
}

function install() {
  if (!require("worker_threads").isMainThread) return;
  if (!Module.registerHooks && !Module.register) return;
  if (process.argv.some((word) => /^(--version|-v|--help|-h)$/.test(word))) return;
  const run = Run.begin("vitest");
  if (!run) return;
  hide();
  const hooks = Module.registerHooks?.({
    load: (url, context, next) => announcing(url, next(url, context)),
  });
  if (!hooks) Module.register(pathToFileURL(`${__dirname}/vitest_loader.mjs`));

  const state = { started: false, ended: false, otherFailure: false };
  globalThis[Symbol.for(KEY)] = (Vitest) => {
    hooks?.deregister();
    watch(Vitest.prototype, run, state);
  };
  process.on("exit", () => {
    const code = Number(process.exitCode ?? 0);
    const complete = state.started ? state.ended && !state.otherFailure && code <= 1 : code === 0;
    if (run.end(code === 0, complete)) process.exitCode = 0;
  });
}

function watch(prototype, run, state) {
  const { start, reportCoverage } = prototype;
  prototype.start = async function (...args) {
    state.started = true;
    // Otherwise a failed test keeps the coverage thresholds from being checked.
    if (run.goOn && this.config.coverage) this.config.coverage.reportOnFailure = true;
    const result = await start.apply(this, args);
    const files = this.state.getFiles();
    // Projects that share a file are told apart by name.
    for (const file of files) {
      const path = file.projectName ? `[${file.projectName}] ${file.filepath}` : file.filepath;
      record(run, state, path, file, []);
    }
    const unhandled = this.state.getUnhandledErrors().length > 0;
    if (unhandled && !this.config.dangerouslyIgnoreUnhandledErrors) state.otherFailure = true;
    if (this.isCancelling || (this.config.bail && state.failures >= this.config.bail)) {
      state.otherFailure = true;
    }
    state.ended = true;
    return result;
  };
  // A missed threshold shows only in the exit code, which may be 1 already.
  prototype.reportCoverage = async function (...args) {
    const before = process.exitCode;
    process.exitCode = 0;
    try {
      return await reportCoverage.apply(this, args);
    } finally {
      if (process.exitCode) state.otherFailure = true;
      else process.exitCode = before;
    }
  };
}

/** `above` is the error of a suite around the task, such as one from `beforeAll`. */
function record(run, state, path, task, titles, above) {
  const outcome = task.result?.state;
  const error = task.result?.errors?.[0];
  if (task.tasks) {
    if (error) run.test(path, titles, "failed", why(error));
    for (const inner of task.tasks) {
      record(run, state, path, inner, [...titles, inner.name], error ?? above);
    }
  } else if (outcome === "pass") {
    run.test(path, titles, task.fails ? "skipped" : "passed", "Expected to fail.");
  } else if (outcome === "fail" || (above && !["skip", "todo"].includes(task.mode))) {
    state.failures = (state.failures ?? 0) + 1;
    run.test(path, titles, "failed", why(error ?? above ?? ""));
  } else if ([outcome, task.mode].some((word) => word === "skip" || word === "todo")) {
    run.test(path, titles, "skipped", task.result?.note);
  } else {
    state.otherFailure = true; // it never ran, or never ended
  }
}

module.exports = { announcing, install };
