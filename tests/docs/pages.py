"""Every Markdown page of the project, with its code blocks, code spans, links and anchors."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Block:
    """A fenced block. Its first line gives a language and perhaps a label: ```toml config.toml"""

    page: "Page"
    line: int
    """That of the opening fence, counting from 1."""
    language: str
    label: str
    text: str

    def __str__(self):
        return f"{self.page}:{self.line}"


class Page:
    def __init__(self, path):
        self.path, self.text = path, path.read_text(encoding="utf-8")
        self._tokens = MarkdownIt().enable("table").parse(self.text)
        inline = [child for token in self._tokens for child in token.children or ()]
        self.spans = [each.content for each in inline if each.type == "code_inline"]
        self.links = [
            each.attrs.get("href") or each.attrs["src"]
            for each in inline
            if each.type in ("link_open", "image")
        ]

    def __str__(self):
        return os.path.relpath(self.path, ROOT)

    def blocks(self, *languages):
        found = []
        for token in self._tokens:
            language, _, label = token.info.partition(" ")
            if token.type == "fence" and (language in languages or not languages):
                found.append(Block(self, token.map[0] + 1, language, label, token.content))
        return found

    @property
    def anchors(self):
        """As GitHub makes them from the headings."""
        seen, anchors = Counter(), set()
        for opening, heading in pairwise(self._tokens):
            if opening.type == "heading_open":
                words = "".join(child.content for child in heading.children)
                slug = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
                anchors.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
                seen[slug] += 1
        return anchors


PAGES = [
    Page(path)
    for pattern in ("*.md", "docs/**/*.md", "examples/*/README.md")
    for path in sorted(ROOT.glob(pattern))
]


def blocks(*languages):
    return [block for page in PAGES for block in page.blocks(*languages)]
