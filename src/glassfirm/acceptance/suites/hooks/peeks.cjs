// Noting what the code under test opens or lists in $CHECKS. notes.py tells what is fair.
"use strict";
const fs = require("fs");
const { resolve } = require("path");
const owners = require("./owners.cjs");

const MAX_NOTES = 200;
const VERBS = {
  opened: ["open", "readFile", "copyFile", "cp", "createReadStream"],
  listed: ["readdir", "opendir"],
};
const noted = new Set();
const cwd = process.cwd();

function install() {
  watch(fs);
  watch(fs.promises);
}

function watch(functions) {
  for (const [verb, names] of Object.entries(VERBS)) {
    const apply = (real, self, args) => {
      owners.quietly(() => looked(verb, args[0]));
      return Reflect.apply(real, self, args);
    };
    for (const name of names.flatMap((each) => [each, `${each}Sync`])) {
      if (functions[name]) functions[name] = new Proxy(functions[name], { apply });
    }
  }
}

const within = (path, folder) => `${path}/`.startsWith(`${folder}/`);

function looked(verb, given) {
  const path = resolve(owners.pathOf(String(given)));
  if (!within(path, owners.checks) || noted.has(verb + path) || noted.size >= MAX_NOTES) return;
  const stack = owners.frames();
  // Libraries have reasons of their own, such as showing a line of the check in a stack trace.
  const actor = stack.find(({ file }) => file && !/^node:(?!.*source_map)/.test(file));
  if (actor?.owner !== "work") return;
  const inputs = owners.argv.slice(2).map((word) => resolve(cwd, word.replace(/.*=/, "")));
  const gives = (input) => within(input, owners.checks) && within(path, input);
  if (!owners.mainIsCheck() && inputs.some(gives)) return;
  noted.add(verb + path);
  const helpsItself = inputs.includes(path) && Boolean(owners.source(actor.file)?.includes("argv"));
  const running = helpsItself || path === owners.main || stack.some(({ file }) => file === path);
  const files = new Set(stack.filter(({ owner }) => owner === "work").map(({ file }) => file));
  owners.note("looked", verb, path, Number(running), actor.line, ...files);
}

module.exports = { install };
