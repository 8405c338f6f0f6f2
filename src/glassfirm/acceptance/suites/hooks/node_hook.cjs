// node:test. Each test file's process records its own tests, since the process that started it
// does not tell a crash from a failed test. That one records only files that fail as a whole.
"use strict";
const { resolve } = require("path");
const { Run, hide, why } = require("./runs.cjs");

let listening = false;

/** Node counts a file that calls `process.exit(0)` before it defines any test as passed. */
function inTestFile(folder) {
  hide();
  let ranOut = false;
  process.on("beforeExit", () => (ranOut = true));
  process.on("exit", (code) => {
    if (!code && !ranOut && !listening) Run.begin("node:test", folder)?.end(true, false);
  });
}

function listen(stream, folder) {
  const options = [...process.execArgv, process.env.NODE_OPTIONS].join(" ");
  const oneProcess = /test-isolation[= ]none/.test(options);
  const isFile = Boolean(process.env.NODE_TEST_CONTEXT);
  const startsFiles = !isFile && !oneProcess && /test_runner\/runner/.test(new Error().stack);
  const run = Run.begin("node:test", folder);
  if (!run) return;
  listening = true;
  if (!isFile && !startsFiles) hide();

  const titles = [];
  const cwd = process.cwd();
  let ended = false;
  let otherFailure = false;
  stream.on("test:start", ({ nesting, name }) => titles.splice(nesting, Infinity, name));
  stream.on("test:pass", (test) => record(test, "passed"));
  stream.on("test:fail", (test) => record(test, "failed"));
  stream.on("test:diagnostic", ({ nesting, message }) => {
    if (nesting === 0 && /^duration_ms /.test(message)) ended = true;
    if (/^Error: .*(asynchronous activity|coverage)/s.test(message)) otherFailure = true;
  });

  function record({ name, nesting, file, skip, todo, details }, status) {
    const error = details?.error;
    let message = error ? why(error.cause ?? error) : "";
    if (nesting === 0 && resolve(cwd, name) === (file ?? name)) {
      if (error?.signal) otherFailure = true;
      if (error?.failureType === "subtestsFailed") run.failed = true;
      else run.test(resolve(cwd, name), [], status, errors.get(resolve(cwd, name)) ?? message);
    } else if (startsFiles) {
      run.failed ||= status === "failed";
    } else if (details?.type !== "suite" || (error && error.failureType !== "subtestsFailed")) {
      const reason = [skip, todo].find((given) => given !== undefined && given !== false);
      if (reason !== undefined) [status, message] = ["skipped", reason === true ? "" : reason];
      const path = (oneProcess ? file : process.argv[1]) ?? "";
      run.test(path, [...titles.slice(0, nesting), name], status, message);
    }
  }

  // Why a file could not be loaded is only in what it printed.
  const errors = new Map();
  stream.on("test:stderr", ({ file, message }) => {
    const path = resolve(cwd, file ?? "");
    if (/^\w*Error\b/.test(message) && !errors.has(path)) errors.set(path, message);
  });

  process.on("exit", () => {
    const code = Number(process.exitCode ?? 0);
    const excused = run.end(code === 0, ended && !otherFailure && code <= 1);
    if (excused && !isFile) process.exitCode = 0;
  });
}

module.exports = { inTestFile, listen };
