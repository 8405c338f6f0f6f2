import { expect, test } from "vitest";
import { parseDiff } from "./diff";
import { render } from "./markdown";

const parsed = (markdown: string) =>
  Object.assign(document.createElement("div"), { innerHTML: render(markdown) });

test("Markdown runs nothing and loads nothing, and hides no text", () => {
  const page = parsed(
    '<script>x()</script><img src="/a" onerror="x()">\n\n![logo](https://example.invalid/a.png) [go](javascript:x()) [in](/api/me)',
  );
  expect(page.querySelector("script, img, [href]")).toBeNull();
  expect(page.textContent).toContain("<script>x()</script>");
  expect(page.textContent).toContain("https://example.invalid/a.png");
});

test("a link opens apart from the page", () => {
  expect(parsed("[docs](https://example.invalid/)").querySelector("a")?.rel).toBe(
    "noopener noreferrer",
  );
});

test("lines that look like a diff's headers are still its lines", () => {
  const lines = parseDiff(
    "--- a/x.sql\n+++ b/x.sql\n@@ -4,2 +4,2 @@\n--- old comment\n+++ new\n same\n",
  );
  expect(lines.slice(1)).toEqual([
    { kind: "remove", text: "-- old comment", number: 4 },
    { kind: "add", text: "++ new", number: 4 },
    { kind: "same", text: "same", number: 5 },
  ]);
});
