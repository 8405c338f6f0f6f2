"""Parsing a file with the tree-sitter grammar that its name calls for."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_GRAMMARS = {
    **dict.fromkeys([".py", ".pyw"], "python"),
    **dict.fromkeys([".js", ".mjs", ".cjs", ".jsx"], "javascript"),
    **dict.fromkeys([".ts", ".mts", ".cts"], "typescript"),
    **dict.fromkeys([".html", ".htm", ".vue", ".svelte"], "html"),
    ".tsx": "tsx",
    ".go": "go",
    ".rs": "rust",
    ".java": "java",
}
_SCRIPT_GRAMMARS = {
    **dict.fromkeys([b"", b"js", b"jsx", b"javascript", b"module", b"babel"], "javascript"),
    **dict.fromkeys([b"ts", b"typescript"], "typescript"),
    b"tsx": "tsx",
}
COMMENTS = frozenset({"comment", "line_comment", "block_comment", "html_comment"})


@dataclass(frozen=True, eq=False)
class Script:
    """A file's code, or that of one `<script>` in a page. Offsets count from the file's start."""

    language: str
    root: Node
    source: bytes
    end: int
    in_page: bool = False

    def text(self, node: Node | None) -> bytes:
        return self.source[node.start_byte : node.end_byte] if node else b""

    def field(self, node: Node, name: str) -> bytes:
        return self.text(node.child_by_field_name(name))


def grammar_of(path: str) -> str | None:
    return _GRAMMARS.get(PurePosixPath(path).suffix.lower())


def scripts_in(path: str, source: bytes) -> list[Script] | None:
    """The code in a file, or None if no grammar reads it, as none does UTF-16."""
    grammar = grammar_of(path)
    if grammar is None or b"\0" in source[:8]:
        return None
    readable = _readable(source)
    root = _parse(grammar, readable)
    if grammar != "html":
        return [Script(_language_of(grammar), root, source, len(source))]
    scripts = []
    for node in walk(root):
        if node.type != "script_element":
            continue
        tag = node.children[0]
        inner = _script_grammar(source[tag.start_byte : tag.end_byte])
        for code in node.children:
            if inner and code.type == "raw_text" and code.end_byte > code.start_byte:
                tree = _parse(inner, readable, within=code)
                scripts.append(Script(_language_of(inner), tree, source, code.end_byte, True))
    return scripts


def page_comments(source: bytes) -> list[Node]:
    return [node for node in walk(_parse("html", _readable(source))) if node.type == "comment"]


def walk(root: Node, enter: Callable[[Node], bool] = lambda _: True) -> Iterator[Node]:
    """Each node in the order of the text, without recursion. `enter` can pass over its children."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if enter(node):
            pending.extend(reversed(node.children))


def parts(node: Node | None) -> list[Node]:
    """A node's named children, without comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def _language_of(grammar: str) -> str:
    return "typescript" if grammar == "tsx" else grammar


def _script_grammar(tag: bytes) -> str | None:
    """The grammar for a `<script>` tag's content. Data and templates have none."""
    for attribute in (b"lang", b"type"):
        if found := re.search(rb"\s%b\s*=\s*[\"']?([\w/+-]*)" % attribute, tag.lower()):
            return _SCRIPT_GRAMMARS.get(found[1].rpartition(b"/")[2])
    return "javascript"


def _readable(source: bytes) -> bytes:
    """The source as the parser can read it, with each byte at the same offset.

    Text that is not UTF-8 is masked with letters. So is a backslash that is the second half of
    a character, as it can be in GBK and Shift JIS.
    """
    source = re.sub(rb"\r(?!\n)", b"\n", source)
    try:
        source.decode()
    except UnicodeDecodeError:
        return re.sub(rb"[\x80-\xff][\x80-\xff\\]?", lambda found: b"x" * len(found[0]), source)
    return source


def _parse(grammar: str, source: bytes, within: Node | None = None) -> Node:
    from tree_sitter import Parser

    parser = Parser(_load(grammar))
    if within:
        parser.included_ranges = [within.range]
    return parser.parse(source).root_node


@cache
def _load(grammar: str) -> Language:
    from tree_sitter import Language

    language = _language_of(grammar)
    module = import_module(f"tree_sitter_{language}")
    entry = f"language_{grammar}" if language == "typescript" else "language"
    return Language(getattr(module, entry)())
