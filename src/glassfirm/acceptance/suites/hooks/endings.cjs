// Noticing when the code under test ends a check's Node process with success.
"use strict";
const { fstatSync } = require("fs");
const owners = require("./owners.cjs");

const { frames, quietly } = owners;
const JUDGING = /assert|test|equal|check|expect|verify|throw|[=!]=|\bif\b|\s\?\s/i;
const ERRORS = ["uncaughtException", "unhandledRejection"];
const ENDS = ["exit", "beforeExit"];
const MAX_PROMISES = 2000;

const { exit } = process;
const handlers = new WeakMap(); // where the code under test added each of its own
let endingWell = false; // handlers are running, and the process was about to succeed anyway
let lostFailure; // who made a failure vanish, and how
let stuckOn; // where the promise was made that the check last began to wait for

const succeeds = (code) => Number(code ?? 0) % 256 === 0;
const actor = (stack) => stack.find(({ owner }) => owner === "check" || owner === "work");

function install() {
  const { emit, reallyExit } = process;
  // `process.exit` ends here too, once the handlers have run.
  process.reallyExit = function (code) {
    if (succeeds(code)) quietly(exited);
    return reallyExit.call(this, code);
  };
  // Listeners of ours would be counted and removed by others, and would not run last.
  const value = function (event, ...args) {
    if (event === "newListener") quietly(() => added(...args));
    if (ERRORS.includes(event)) quietly(() => thrown(event, args[0]));
    if (!ENDS.includes(event)) return emit.call(this, event, ...args);
    const handler = this.listeners(event).map((each) => handlers.get(each)).find(Boolean);
    endingWell = succeeds(args[0]);
    const result = emit.call(this, event, ...args);
    endingWell = false;
    quietly(() => handled(event, args[0], handler));
    return result;
  };
  Object.defineProperty(process, "emit", { value, writable: true, configurable: true });
  const text = owners.mainIsRunner() ? "" : (owners.mainSource() ?? "");
  if (/\bawait\b/.test(text) && !text.includes("node:test")) watchPromises();
}

function report({ file, line }, cause) {
  if (require("worker_threads").isMainThread) owners.note("ended", file, line, cause);
}

function added(event, listener) {
  if (!ERRORS.includes(event) && !ENDS.includes(event)) return;
  const place = actor(frames());
  if (place?.owner === "work") handlers.set(listener, place);
}

function thrown(event, error) {
  const places = process.listeners(event).map((each) => handlers.get(each));
  if (!places.length || !places.every(Boolean)) return;
  const named = [...String(error?.stack).matchAll(/^ +at (?:async )?(?:.*? \()?(.+):\d+:\d+/gm)];
  const fromCheck = named.some(([, file]) => /check|test/.test(owners.owner(owners.pathOf(file))));
  if (fromCheck || !named.length) {
    lostFailure ??= [places[0], `swallowed the check's failure in an ${event} handler`];
  }
}

function handled(event, before, handler) {
  // After an uncaught error, Node takes a missing status for 1.
  if (!succeeds(process.exitCode ?? (event === "exit" ? before : 0))) return;
  if (handler && !succeeds(before) && !require("./runs.cjs").Run.excused) {
    lostFailure ??= [handler, `set the exit status to 0 in its ${event} handler`];
  }
  if (event !== "exit") {
    if (stuckOn) lostFailure ??= [stuckOn, "made a promise that left the check waiting for ever"];
    return;
  }
  if (lostFailure && judges()) report(...lostFailure);
  // A replacement that passes the call on is seen when it does.
  if (process.exit !== exit && !/exit/i.test(process.exit)) replaced(String(process.exit));
}

function replaced(text) {
  for (const file of Object.keys(require.cache)) {
    const [above, below] = owners.owner(file) === "work" ? owners.source(file).split(text) : [];
    if (below !== undefined && /process\.exit\s*=\s*$/.test(above)) {
      report({ file, line: above.split("\n").length }, "replaced process.exit");
    }
  }
}

function exited() {
  if (lostFailure && judges()) return report(...lostFailure);
  const stack = frames();
  const place = actor(stack);
  if (place?.owner !== "work" || endingWell) return;
  const outermost = stack.findLastIndex(({ owner }) => owner === "work");
  const importing = /^node:internal\/modules/.test(stack[outermost + 1]?.file);
  // A command's two streams are one pipe, unless it sends the output somewhere.
  const redirected = fstatSync(1).ino !== fstatSync(2).ino;
  const onlyStarts = !judges() && (redirected || (owners.isInline && !importing));
  if (!onlyStarts) report(place, "called process.exit(0)");
}

/** Whether the main program decides anything, and does not just start the code under test. */
function judges() {
  return owners.mainIsRunner() || JUDGING.test(owners.mainSource() ?? "assert");
}

/** Node exits with 0 when nothing is left to run, even if a function is still at an `await`. */
function watchPromises() {
  const makers = new WeakMap();
  let count = 0;
  const stop = require("v8").promiseHooks.createHook({
    init: (promise, awaited) =>
      quietly(() => {
        if (++count > MAX_PROMISES) {
          stuckOn = undefined;
          return stop();
        }
        const stack = frames(12).filter(({ file }) => file !== "node:internal/promise_hooks");
        makers.set(promise, actor(stack));
        // `then` and its like have a frame of their own, which `await` has not.
        if (awaited && stack[0]?.owner === "check" && makers.has(awaited)) {
          stuckOn = makers.get(awaited)?.owner === "work" ? makers.get(awaited) : undefined;
        }
      }),
    settled: (promise) => {
      if (makers.get(promise)?.owner === "check") stuckOn = undefined;
    },
  });
}

module.exports = { install };
