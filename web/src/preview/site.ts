import { parse } from "es-module-lexer/js";
import { asDataUrl, extensionOf, PICTURES } from "@/inspect/files";
import runtime from "./runtime.js?raw";

/** Addresses are resolved as if the commit were served from here. It never is. */
const ROOT = "https://preview.invalid/";
const MAX_FILES = 1000;
const TYPES: Record<string, string> = {
  ...PICTURES,
  js: "text/javascript;charset=utf-8",
  mjs: "text/javascript;charset=utf-8",
  css: "text/css;charset=utf-8",
  json: "application/json",
  wasm: "application/wasm",
};
const CSS_ADDRESS = /(@import\s+)(["'])(.*?)\2|url\(\s*(["']?)(.*?)\4\s*\)/g;

/**
 * Makes one self-contained document of a page and the files that it names, since the frame that
 * plays it may load nothing. What its scripts ask for later goes through `asset`.
 */
export class Site {
  private readonly paths: Set<string>;
  private readonly contents = new Map<string, Promise<Blob>>();
  /** By address. They reach each other through an import map, which allows cycles. */
  private readonly modules = new Map<string, string>();
  private readonly base: string;
  private aliases: Record<string, string> = {};

  constructor(
    private readonly page: string,
    paths: string[],
    private readonly load: (path: string) => Promise<Blob>,
  ) {
    this.paths = new Set(paths);
    this.base = addressOf(page);
  }

  /** The file that an address means. `/x` is tried from the page's folder outwards. */
  find(reference: string, base = this.base): string | undefined {
    const url = URL.parse(reference, base);
    if (!url?.href.startsWith(ROOT) || /^(#|$)/.test(reference)) return undefined;
    const path = decode(url.pathname.slice(1)).replace(/(^|\/)$/, "$1index.html");
    const folders = reference.startsWith("/") ? this.page.split("/").slice(0, -1) : [];
    for (let depth = folders.length; depth >= 0; depth--) {
      const candidate = [...folders.slice(0, depth), path].join("/");
      if (this.paths.has(candidate)) return candidate;
    }
    return undefined;
  }

  async asset(
    reference: string,
    base = this.base,
    importers: string[] = [],
  ): Promise<string | undefined> {
    const path = this.find(reference, base);
    if (!path || importers.includes(path)) return undefined;
    const extension = extensionOf(path);
    const content =
      extension === "css"
        ? await this.styles(await this.text(path), addressOf(path), [...importers, path])
        : await this.read(path);
    return (
      (await asDataUrl(content, TYPES[extension] ?? "application/octet-stream")) +
      (/#.*/.exec(reference)?.[0] ?? "")
    );
  }

  async bundle(): Promise<string> {
    const page = new DOMParser().parseFromString(await this.text(this.page), "text/html");
    const each = (selector: string, change: (element: Element) => unknown) =>
      Promise.all([...page.querySelectorAll(selector)].map(change));
    const inline = (name: string) => async (element: Element) => {
      const url = await this.asset(element.getAttribute(name)!);
      if (url) element.setAttribute(name, url);
      element.removeAttribute("integrity");
    };

    await each("script[type=importmap]", (map) => {
      this.aliases = { ...this.aliases, ...JSON.parse(map.textContent!).imports };
      map.remove();
    });
    await each("base, link:not([rel~=stylesheet i]), meta[http-equiv]", (element) =>
      element.remove(),
    );
    await each("script[type=module]", async (script) => {
      const path = this.find(script.getAttribute("src") ?? "");
      if (path) script.textContent = `import ${JSON.stringify(await this.module(path))};`;
      else script.textContent = await this.linked(script.textContent!, this.base);
      if (path) script.removeAttribute("src");
    });
    await Promise.all([
      each("[src]:not(iframe)", inline("src")),
      each("[poster]", inline("poster")),
      each("link[href], image[href]", inline("href")),
      each("img[src][srcset]", (image) => image.removeAttribute("srcset")),
      each(
        "style",
        async (style) => (style.textContent = await this.styles(style.textContent!, this.base)),
      ),
      each("[style]", async (element) =>
        element.setAttribute("style", await this.styles(element.getAttribute("style")!, this.base)),
      ),
    ]);

    const script = (type: string, textContent: string) =>
      Object.assign(page.createElement("script"), { type, textContent });
    const imports = JSON.stringify({ imports: Object.fromEntries(this.modules) });
    page.head.prepend(script("importmap", imports), script("text/javascript", runtime));
    return `<!doctype html>${page.documentElement.outerHTML}`;
  }

  private read(path: string) {
    if (!this.contents.has(path)) {
      if (this.contents.size >= MAX_FILES)
        throw new Error(`A preview loads at most ${MAX_FILES} files.`);
      this.contents.set(path, this.load(path));
    }
    return this.contents.get(path)!;
  }

  private async text(path: string) {
    return (await this.read(path)).text();
  }

  private async styles(css: string, base: string, importers: string[] = []) {
    const urls = await Promise.all(
      [...css.matchAll(CSS_ADDRESS)].map((match) =>
        this.asset(match[3] ?? match[5]!, base, importers),
      ),
    );
    return css.replace(CSS_ADDRESS, (whole, rule = "") => {
      const url = urls.shift();
      return url ? `${rule}url("${url}")` : whole;
    });
  }

  private async module(path: string) {
    const address = addressOf(path);
    if (!this.modules.has(address)) {
      this.modules.set(address, "");
      const script = /^m?js$/.test(extensionOf(path));
      const url = script
        ? asDataUrl(await this.linked(await this.text(path), address), TYPES.js!)
        : this.asset(address);
      this.modules.set(address, (await url)!);
    }
    return address;
  }

  /** A module's source with its imports made absolute: nothing resolves against a `data:` address. */
  private async linked(source: string, address: string) {
    const edits = await Promise.all(
      importsOf(source).map(async (found): Promise<[number, number, string][]> => {
        if (found.type === "import-meta")
          return [[found.start, found.end, `({ url: ${JSON.stringify(address)} })`]];
        if (found.type === "dynamic" && (found.specifier === undefined || found.glob)) {
          // Which module it means is known only when it runs, so all that are near are taken along.
          const near = [...this.paths].filter(
            (path) =>
              /\.m?js$/.test(path) && addressOf(path).startsWith(new URL(".", address).href),
          );
          await Promise.all(near.map((path) => this.module(path)));
          return [
            [found.start, found.start, "new URL("],
            [found.end, found.end, `, ${JSON.stringify(address)}).href`],
          ];
        }
        const name = found.specifier!;
        const alias = Object.keys(this.aliases).find(
          (key) => key === name || (key.endsWith("/") && name.startsWith(key)),
        );
        const path = alias
          ? this.find(this.aliases[alias] + name.slice(alias.length))
          : this.find(name, address);
        if (!path) return [];
        const target = await this.module(path);
        return [
          [found.start, found.end, found.type === "dynamic" ? JSON.stringify(target) : target],
        ];
      }),
    );
    return edits
      .flat()
      .sort((a, b) => b[0] - a[0])
      .reduce(
        (text, [start, end, words]) => text.slice(0, start) + words + text.slice(end),
        source,
      );
  }
}

const addressOf = (path: string) =>
  ROOT +
  path
    .split("/")
    .map((name) => encodeURI(name).replace(/[#?']/g, escape))
    .join("/");

function decode(path: string) {
  try {
    return decodeURIComponent(path);
  } catch {
    return path;
  }
}

function importsOf(source: string) {
  try {
    return parse(source)[0];
  } catch {
    return []; // The browser will say what is wrong with it, and better.
  }
}
