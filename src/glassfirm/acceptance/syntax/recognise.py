"""Recognising the tests that live inside a source file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from glassfirm.acceptance.syntax.grammars import COMMENTS, Script, parts, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_MAIN_GUARD = re.compile(
    rb"__name__\s*==\s*.__main__|.__main__.\s*==\s*__name__"
    rb"|require\.main\s*===?\s*module|import\.meta\.main|import\.meta\.url\s*==="
)
_PYTHON_RUNS_TESTS = re.compile(rb"(test_\w*|(doctest\.)?testmod|(unittest|pytest)\.main)\(")
_SCRIPT_TEST = re.compile(rb"(test|it|describe|suite|Deno\.test)\b[.\w]*\s*[(`]")
_SCRIPT_HOOK = re.compile(rb"(before|after)(Each|All)\s*\(")
_RUST_TEST = re.compile(rb"#\[(cfg\((all\()?test\b|(\w+::)*(test|rstest|test_case|bench)[(\]])")


def is_main_guard(script: Script, node: Node) -> bool:
    return node.type == "if_statement" and bool(_MAIN_GUARD.search(script.field(node, "condition")))


def defined(node: Node) -> Node:
    """A Python definition without its decorators."""
    return node.child_by_field_name("definition") or node


def is_python_test(script: Script, statement: Node) -> bool:
    """Whether a statement of a module, or of its main guard, is a test or runs tests."""
    node = defined(statement)
    name, text = script.field(node, "name"), script.text(node)
    match node.type:
        case "function_definition" if name.startswith(b"test_"):
            # A `test_connection` that returns its finding is part of the product.
            return bool(re.search(rb"assert|raises", text)) or not re.search(rb"return +\S", text)
        case "class_definition":
            is_case = b"TestCase" in script.field(node, "superclasses")
            return is_case or (name.startswith(b"Test") and b"def test" in text)
        case "expression_statement":
            return bool(_PYTHON_RUNS_TESTS.match(text))
        case "for_statement" | "with_statement" | "try_statement":
            inside = walk(node, lambda part: not part.type.endswith("_definition"))
            return any(part.type == "assert_statement" for part in inside)
    return node.type == "assert_statement"


def is_script_test(script: Script, statement: Node) -> bool:
    """Whether a top-level statement of JavaScript or TypeScript is a test."""
    if statement.type == "if_statement":
        return bool(re.match(rb"\(\s*import\.meta\.vitest", script.field(statement, "condition")))
    if statement.type != "expression_statement" or not parts(statement):
        return False
    call = parts(statement)[0]
    if call.type == "await_expression":
        call = call.children[-1]
    if not (_SCRIPT_TEST.match(script.text(call)) or _SCRIPT_HOOK.match(script.text(call))):
        return False
    arguments = parts(call.child_by_field_name("arguments"))
    return any(argument.type in ("arrow_function", "function_expression") for argument in arguments)


def rust_items(body: Node) -> Iterator[tuple[list[Node], Node]]:
    """Each item of a file, module or block, after the attributes and comments that lead to it."""
    leading: list[Node] = []
    for node in body.named_children:
        if node.type in COMMENTS and node.child_by_field_name("inner"):
            continue
        if node.type in COMMENTS or node.type == "attribute_item":
            leading.append(node)
        else:
            yield leading, node
            leading = []


def is_rust_test(script: Script, leading: list[Node]) -> bool:
    return any(_RUST_TEST.match(re.sub(rb"\s", b"", script.text(node))) for node in leading)


def tests_among(script: Script, body: Node) -> list[Node]:
    """The children of a node that are tests."""
    if script.language == "rust" and body.type in ("source_file", "declaration_list"):
        return [item for leading, item in rust_items(body) if is_rust_test(script, leading)]
    if body.type == "module" and script.language == "python":
        return [node for node in parts(body) if is_python_test(script, node)]
    if body.type == "program" and script.language != "java":
        return [node for node in parts(body) if is_script_test(script, node)]
    return []
