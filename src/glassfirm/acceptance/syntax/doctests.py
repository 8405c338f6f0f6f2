"""The examples that run as tests, in Python's docstrings and Rust's doc comments."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from glassfirm.acceptance.syntax.grammars import Script, parts

if TYPE_CHECKING:
    from tree_sitter import Node

PYTHON_EXAMPLE = re.compile(rb"(?m)^([ \t]*)>>>.*(?:\n[ \t]*\S.*)*")
_RUST_FENCE = re.compile(rb"(?ms)^[ \t]*(```+|~~~+)([^\n]*)\n(.*?)(?:^[ \t]*\1|\Z)")
_RUST_TESTED = re.compile(rb"rust|should_panic|no_run|compile_fail|test_harness|edition\d+|E\d+")


def docstring_of(script: Script, owner: Node) -> Node | None:
    """The string that documents a Python module, class or function."""
    body = parts(owner if owner.type == "module" else owner.child_by_field_name("body"))
    if not body or body[0].type != "expression_statement" or body[0].child_count != 1:
        return None
    string = body[0].children[0]
    is_plain = string.type == "string" and re.match(rb"[rRuU]?['\"]", script.text(string))
    return string if is_plain else None


def docstring_content(script: Script, string: Node) -> bytes:
    return script.source[string.children[0].end_byte : string.children[-1].start_byte]


def python_examples(script: Script, string: Node) -> list[bytes]:
    """The lines of a docstring's examples, without the prose or the indentation."""
    return [
        line.removeprefix(example[1]).rstrip()
        for example in PYTHON_EXAMPLE.finditer(docstring_content(script, string))
        for line in example[0].splitlines()
    ]


def is_doc_comment(node: Node) -> bool:
    return node.type.endswith("_comment") and node.child_by_field_name("doc") is not None


def rust_examples(script: Script, comments: list[Node]) -> list[bytes]:
    """The lines of the code blocks that rustdoc tests, in one item's doc comments."""
    lines = []
    for comment in comments:
        for line in script.field(comment, "doc").splitlines():
            lines.append(re.sub(rb"^\s*\*", b"", line) if comment.type == "block_comment" else line)
    examples = []
    for _, label, code in _RUST_FENCE.findall(b"\n".join(lines)):
        words = re.findall(rb"[^\s,]+", label)
        if all(_RUST_TESTED.fullmatch(word) for word in words):
            examples += [b"```" + b",".join(words), *(line.strip() for line in code.splitlines())]
    return examples
