// jest. A reporter given as a flag would replace the project's own, so this listens to the
// functions that jest's packages call in each other.
"use strict";
const Module = require("module");
const { Run, hide, why } = require("./runs.cjs");

const STATUS = { passed: "passed", failed: "failed" };
let run;
let otherFailure = false;

function record(file) {
  const project = file.displayName?.name;
  const path = project ? `[${project}] ${file.testFilePath}` : file.testFilePath;
  for (const test of file.testResults) {
    const expectedToFail = test.failing && test.status === "passed";
    const status = expectedToFail ? "skipped" : (STATUS[test.status] ?? "skipped");
    run.test(path, [...test.ancestorTitles, test.title], status, why(test.failureMessages?.[0] ?? ""));
  }
  const error = file.testExecError;
  if (error) {
    run.test(path, [], "failed", why(error.message ? error : file.failureMessage));
    if (/child process exceptions|worker process .*terminated/.test(error.message)) otherFailure = true;
  }
}

// Not async, which would show this file in the stack traces that jest prints.
function runCLI(original, args) {
  const own = Run.begin("jest");
  if (!own) return original(...args);
  [run, otherFailure] = [own, false];
  const restore = hide();
  return original(...args).then((answer) => {
    const { results } = answer;
    const ran = results.testResults.length === results.numTotalTestSuites;
    const broken = results.wasInterrupted || results.runExecError || otherFailure;
    const { failure, unchecked, filesRemoved } = results.snapshot;
    const obsolete = !results.success && failure && (unchecked || filesRemoved);
    if (run.end(results.success, ran && !broken && !obsolete)) results.success = true;
    run = undefined;
    restore();
    return answer;
  });
}

const CHANGES = {
  "@jest/core": (real) => replacing(real, "runCLI", (...args) => runCLI(real.runCLI, args)),
  "@jest/test-result": (real) =>
    replacing(real, "addResult", (all, file) => {
      real.addResult(all, file);
      if (run) record(file);
    }),
  // This is how a coverage threshold fails the run.
  "@jest/reporters": (real) => {
    const { prototype } = real.BaseReporter;
    const { getLastError } = prototype;
    prototype.getLastError = function () {
      const error = getLastError.call(this);
      if (error) otherFailure = true;
      return error;
    };
    return real;
  },
};

function replacing(real, name, value) {
  const properties = Object.getOwnPropertyDescriptors(real);
  return Object.defineProperties({}, { ...properties, [name]: { value, enumerable: true } });
}

function install() {
  const load = Module._load;
  const changed = new WeakMap();
  Module._load = function (request, ...rest) {
    const real = load.call(this, request, ...rest);
    if (!Object.hasOwn(CHANGES, request)) return real;
    if (!changed.has(real)) changed.set(real, CHANGES[request](real));
    return changed.get(real);
  };
}

module.exports = { install };
