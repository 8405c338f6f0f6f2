import { expect, test } from "vitest";
import { i18n, messages } from "./i18n";

const flat = (tree: object, prefix = ""): [string, string][] =>
  Object.entries(tree).flatMap(([key, value]) =>
    typeof value === "string"
      ? [[prefix + key, value] as [string, string]]
      : flat(value, `${prefix}${key}.`),
  );
const shape = (locale: string) =>
  Object.fromEntries(
    flat(messages[locale]!).map(([key, text]) => [
      key,
      [...new Set(text.match(/\{\w+\}/g))].sort(),
    ]),
  );

test("both languages have the same messages, with the same blanks", () => {
  expect(shape("zh-CN")).toEqual(shape("en"));
});

test("every message that the code names exists", () => {
  const sources = import.meta.glob<string>("./**/*.{vue,ts}", {
    eager: true,
    query: "?raw",
    import: "default",
  });
  const named = Object.values(sources).flatMap((source) =>
    [...source.matchAll(/\bt\(\s*["']([\w.]+)["']/g)].map((match) => match[1]!),
  );
  expect(named.length).toBeGreaterThan(100);
  expect(named.filter((key) => !i18n.global.te(key))).toEqual([]);
});
