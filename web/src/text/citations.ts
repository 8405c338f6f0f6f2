export interface Citation {
  /** Where it stands in the text. */
  start: number;
  end: number;
  path: string;
  /** `12` or `12-20`. */
  lines: string;
}

/** Each name by which a file can be cited, with that file's path. */
export type FileNames = ReadonlyMap<string, string | undefined>;

const LONGEST_PATH = 300;
const LINES = /(?:[:：]L?|#L)([1-9]\d*)(?:[-–—~]L?(\d+))?/g;

/** A file goes by its path, and by each ending of it that no other file has. */
export function namesOf(paths: string[]): FileNames {
  const names = new Map<string, string | undefined>();
  for (const path of paths) {
    for (const { index } of path.matchAll(/\//g)) {
      const ending = path.slice(index + 1);
      // `redis:7` is an image, even in a project that has a file `docker/redis`.
      if (/[./A-Z]/.test(ending)) names.set(ending, names.has(ending) ? undefined : path);
    }
  }
  for (const path of paths) names.set(path, path);
  return names;
}

/** Each `path:line` or `path:first-last` that names one of the files, so `localhost:80` is none. */
function citationsIn(text: string, files: FileNames): Citation[] {
  const found: Citation[] = [];
  for (const match of text.matchAll(LINES)) {
    // A path may hold spaces, so the longest ending that names a file is taken.
    const earliest = Math.max(found.at(-1)?.end ?? 0, match.index - LONGEST_PATH);
    for (let start = earliest; start < match.index; start++) {
      if (/[\w./-]/.test(text[start - 1] ?? "")) continue;
      const path = files.get(text.slice(start, match.index).replace(/^\.?\//, ""));
      if (!path) continue;
      const lines = match[2] ? `${match[1]}-${match[2]}` : match[1]!;
      found.push({ start, end: match.index + match[0].length, path, lines });
      break;
    }
  }
  return found;
}

function wrap(node: ChildNode, { path, lines }: Citation) {
  const button = Object.assign(document.createElement("button"), { type: "button" });
  Object.assign(button.dataset, { path, lines });
  node.replaceWith(button);
  button.append(node);
}

/** Turns the citations in sanitised HTML into buttons, which carry `data-path` and `data-lines`. */
export function withCitations(html: string, files: FileNames) {
  const template = Object.assign(document.createElement("template"), { innerHTML: html });
  // A link that leads to no web page has kept its target as its title.
  for (const link of template.content.querySelectorAll<HTMLElement>("a:not([href])")) {
    const [citation] = citationsIn(link.title, files);
    if (citation) wrap(link, citation);
  }
  const walker = document.createTreeWalker(template.content, NodeFilter.SHOW_TEXT);
  const texts: Text[] = [];
  while (walker.nextNode()) texts.push(walker.currentNode as Text);
  for (const text of texts.filter((each) => !each.parentElement?.closest("a[href], button"))) {
    for (const citation of citationsIn(text.data, files).reverse()) {
      text.splitText(citation.end);
      wrap(text.splitText(citation.start), citation);
    }
  }
  return template.innerHTML;
}
