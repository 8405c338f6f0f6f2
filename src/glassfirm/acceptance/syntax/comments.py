"""Telling a change of code from a change of comments and layout."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from typing import TYPE_CHECKING

from glassfirm.acceptance.syntax import doctests
from glassfirm.acceptance.syntax.grammars import (
    COMMENTS,
    Script,
    grammar_of,
    page_comments,
    scripts_in,
    walk,
)

if TYPE_CHECKING:
    from tree_sitter import Node

Token = tuple[str, bytes]

_DIRECTIVE = re.compile(
    rb"^#!|^#.*coding[:=]|^//(go:|export |line | ?\+build)|^/// *<reference"
    rb"|@ts-|@jsx|@(vitest|jest)-environment|eslint-|prettier-ignore|nolint"
    rb"|# *(type:|noqa|(pyright|pylint|mypy|ruff|fmt|pragma):)"
)
"""Comments that a compiler, a test runner or a linter obeys."""
_GO_RUNS_COMMENTS = re.compile(rb'(?i)import "C"|// *(unordered )?output:')
_VERBATIM = frozenset(
    {
        "string",
        "template_string",
        "string_literal",
        "raw_string_literal",
        "interpreted_string_literal",
        "regex",
    }
)


def same_code(path: str, old: bytes, new: bytes) -> bool:
    """Whether two versions of a file differ only in comments, docstrings and layout.

    Doctests count as code, and so do comments that tools obey, such as `//go:build`. A file that
    has no grammar, or does not parse, is the same only if its bytes are.
    """
    if old == new:
        return True
    before = _code_of(path, old)
    return before is not None and before == _code_of(path, new)


def tokens_of(script: Script, root: Node) -> list[Token]:
    """All that has meaning in a node. That includes nesting, and so Python's indentation."""
    keeps_comments = script.language == "go" and _GO_RUNS_COMMENTS.search(script.source)
    docstrings = set()
    tokens: list[Token] = []
    pending: list[Node | None] = [root]
    while pending:
        node = pending.pop()
        if node is None:
            tokens.append(("end", b""))
        elif node.type in COMMENTS:
            text = script.text(node)
            if keeps_comments or _DIRECTIVE.search(text):
                tokens.append(("directive", text if text.startswith(b"#!") else text.rstrip()))
        elif node.start_byte in docstrings and node.type == "expression_statement":
            examples = doctests.python_examples(script, node.children[0])
            tokens += [("example", line) for line in examples]
        elif node.type == "jsx_text":
            tokens.append(("text", re.sub(rb"\s*\n\s*", b"\n", script.text(node))))
        elif node.type in _VERBATIM or (not node.child_count and node.type != root.type):
            if node.type != "line_continuation":
                tokens.append((node.type, script.text(node).replace(b"\r\n", b"\n")))
        else:
            is_owner = node.type in ("module", "class_definition", "function_definition")
            if is_owner and (docstring := doctests.docstring_of(script, node)):
                docstrings.add(docstring.start_byte)
            tokens.append((node.type, b""))
            pending += [None, *reversed(node.children)]
    if script.language == "rust":
        comments = [node for node in walk(root) if doctests.is_doc_comment(node)]
        tokens += [("example", line) for line in doctests.rust_examples(script, comments)]
    return tokens


def _code_of(path: str, source: bytes) -> list[Token] | None:
    scripts = scripts_in(path, source)
    if scripts is None or any(script.root.has_error for script in scripts):
        return None
    tokens = [token for script in scripts for token in tokens_of(script, script.root)]
    if grammar_of(path) == "html":
        tokens.append(("markup", _markup_of(source, scripts)))
    return tokens


def _markup_of(source: bytes, scripts: list[Script]) -> bytes:
    """A page without its scripts and comments. Other blank space stays, since CSS can show it."""
    spans = [(script.root.start_byte, script.end) for script in scripts]
    spans += [node.byte_range for node in page_comments(source)]
    kept, at = [], 0
    for start, end in sorted(spans):
        before = source[at:start]
        starts_line = not before.rpartition(b"\n")[2].strip()
        ends_line = source[end : end + 1] in (b"\r", b"\n")
        opens_script = source[end : end + 8].lower() == b"</script"
        kept.append(before.rstrip() if opens_script or (starts_line and ends_line) else before)
        at = end
    markup = b"".join(kept) + source[at:]
    return markup.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").strip()
