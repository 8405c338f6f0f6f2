import type { Schemas } from "@/api/types";

export interface Part {
  words: string;
  diff?: string;
}

/** A request's detail. A fix to apply, and each revision of a check, is words and then a diff. */
export function partsOf({ kind, detail }: Pick<Schemas["RequestView"], "kind" | "detail">): Part[] {
  if (kind === "apply") return [split(detail, /^diff --git /m)];
  if (kind !== "guard" || !/^(Revise|Retire): /.test(detail)) return [{ words: detail }];
  return detail
    .split(/\n\n(?=(?:Revise|Retire): )/)
    .map((part) => split(part, /^--- a\/.*\n\+\+\+ b\//m));
}

function split(text: string, diffStart: RegExp): Part {
  const at = text.search(diffStart);
  return at < 0 ? { words: text } : { words: text.slice(0, at).trimEnd(), diff: text.slice(at) };
}
