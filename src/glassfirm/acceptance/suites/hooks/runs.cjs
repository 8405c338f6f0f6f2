// The file in which one run of a runner is recorded. See runs.py, which this mirrors.
"use strict";
const { appendFileSync, existsSync } = require("fs");

const VARIABLE = "GLASSFIRM_SUITES";
const MESSAGE = 4000;
const { stringify } = JSON;

class Run {
  static active = false;
  /** Whether we have made a runner succeed although tests failed. */
  static excused = false;

  /** Undefined inside another run, or where nothing can be recorded. */
  static begin(runner, folder = process.env[VARIABLE]) {
    if (Run.active || !folder || !require("worker_threads").isMainThread) return undefined;
    const run = new Run(runner, folder);
    Run.active = !run.lost;
    return run.lost ? undefined : run;
  }

  constructor(runner, folder) {
    this.goOn = existsSync(`${folder}/go-on`);
    // Not Date.now(), which a test may have replaced.
    const started = Math.round(require("perf_hooks").performance.timeOrigin * 1000);
    this.path = `${folder}/results/${started}000-${process.pid}-${process.hrtime.bigint()}`;
    this.add({ runner });
  }

  test(path, titles, status, message = "") {
    if (status === "failed") this.failed = true;
    // Through a buffer, because JSON readers refuse half of a surrogate pair.
    const whole = (text) => Buffer.from(text).toString();
    message = status === "passed" ? "" : whole(String(message).slice(0, MESSAGE));
    this.add({ path, joint: " > ", name: whole(titles.join(" > ")), status, message });
  }

  /** Returns whether the runner should now succeed, although tests failed. */
  end(succeeded, complete) {
    complete = Boolean(complete && (succeeded || this.failed) && !this.lost);
    this.add({ complete });
    Run.active = false;
    Run.excused ||= complete && this.goOn && !succeeded;
    return complete && this.goOn;
  }

  add(line) {
    try {
      appendFileSync(this.path, `${stringify(line)}\n`);
    } catch {
      this.lost = true;
    }
  }
}

/** Gives the tests the environment that they would have without us. Returns how to undo that. */
function hide() {
  const { env } = process;
  const folder = env[VARIABLE];
  const { argv, checks } = require("./owners.cjs");
  if (checks && argv.some((word) => word.includes(checks))) {
    env.GLASSFIRM_IN_SUITE = "1";
    return () => delete env.GLASSFIRM_IN_SUITE;
  }
  const hooks = require("path").dirname(__dirname);
  const without = (list) =>
    list
      .split(":")
      .map((part) => (part === `${hooks}/` ? "" : part))
      .filter((part) => part !== hooks && part !== `${folder}/bin`)
      .join(":");
  const preload = `--require ${stringify(`${__dirname}/startup.cjs`)}`;
  const changes = {
    [VARIABLE]: () => "",
    PATH: without,
    PYTHONPATH: without,
    NODE_OPTIONS: (options) => options.replace(preload, "").trim(),
  };
  const before = {};
  for (const [name, change] of Object.entries(changes)) {
    if (env[name] === undefined) continue;
    before[name] = env[name];
    env[name] = change(env[name]);
    if (!env[name]) delete env[name];
  }
  return () => Object.assign(env, before);
}

/** An error's message, and the first place in its stack that is the project's own. */
function why(error) {
  const text = typeof error === "string" ? error : `${error?.message ?? error}\n${error?.stack ?? ""}`;
  const lines = text.split("\n");
  const isFrame = (line) => /^\s+at /.test(line);
  const place = lines.find((line) => isFrame(line) && /\//.test(line) && !/node_modules|node:/.test(line));
  const said = typeof error === "string" ? lines : String(error?.message ?? error).split("\n");
  const kept = said.filter((line) => line.trim() && !isFrame(line)).slice(0, 10);
  return [...kept, place?.trim() ?? ""].join("\n");
}

module.exports = { Run, hide, why };
