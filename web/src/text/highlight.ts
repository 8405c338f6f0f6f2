import hljs from "highlight.js/lib/common";

/** Escaped HTML, or undefined for a language that is not known. */
export function highlight(text: string, language: string) {
  return hljs.getLanguage(language) && hljs.highlight(text, { language }).value;
}
