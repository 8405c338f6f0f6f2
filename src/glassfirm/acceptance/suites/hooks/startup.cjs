// Loaded at the start of every Node process. It watches the code under test, and waits for a test runner.
"use strict";
const folder = process.env.GLASSFIRM_SUITES;

if (folder) {
  const { PATH } = process.env;
  // For the runners that this process may start, as npm does.
  if (PATH && !PATH.includes(`${folder}/bin:`)) process.env.PATH = `${folder}/bin:${PATH}`;

  try {
    const { checks, mainIsCheck } = require("./owners.cjs");
    // A process with a channel to its parent is a fork or a worker.
    const isFork = process.send || process.env.NODE_CHANNEL_FD;
    if (mainIsCheck() && !isFork) require("./endings.cjs").install();
    if (checks) require("./peeks.cjs").install();
  } catch {} // the program runs all the same
}

if (folder && !process.env.GLASSFIRM_IN_SUITE) {
  const script = process.argv[1] ?? "";
  if (process.env.NODE_TEST_CONTEXT) {
    require("./node_hook.cjs").inTestFile(folder); // which `node --test` started
  } else if (/\/vitest(\.mjs|\/dist\/cli\.js)?$/.test(script)) {
    require("./vitest_hook.cjs").install();
  } else if (/\/(jest|craco|vue-cli-service|scripts\/test)(\.[cm]?js)?$/.test(script)) {
    require("./jest_hook.cjs").install();
  }

  // node:test announces its results on a stream of this class. Listening to it leaves the
  // command's own reporters alone, which adding one of ours would not.
  const EventEmitter = require("events");
  const { init } = EventEmitter;
  EventEmitter.init = function (...args) {
    const result = init.apply(this, args);
    if (this.constructor?.name === "TestsStream") require("./node_hook.cjs").listen(this, folder);
    return result;
  };
}
