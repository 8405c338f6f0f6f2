"""Faults in the value that a function returns, each of the type that the function declares."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from glassfirm.acceptance.syntax.grammars import parts
from glassfirm.acceptance.syntax.harmless import is_harmless_call
from glassfirm.acceptance.syntax.places import (
    BOOLEANS,
    CALLS,
    NUMBERS,
    STRINGS,
    Edit,
    Place,
    replace,
)
from glassfirm.acceptance.syntax.typed import NUMERIC

if TYPE_CHECKING:
    from tree_sitter import Node

# In a template, `@` stands for the value. The first of each list is used, and the rest are spare.
_NUMBER = [b"(@) + 1", b"(@) - 1"]
_STRING = [b'(@) + "X"', b'"X" + (@)']
_BOOLEAN = [b"!(@)", b"(@) && false"]
_NOTHING = re.compile(rb"None|null|undefined|nil|NotImplemented|Ok\(\(\)\)|\(\)")
_RUST_EMPTY = re.compile(rb"(\w+::)*(Option|Vec|VecDeque|(Hash|BTree)(Map|Set))<|&('\w+ )?(str|\[)")


def returned(place: Place) -> Iterator[Edit]:
    """Faults in what a `return` gives, or in what a function with no `return` ends on."""
    node, function = place.node, place.function
    if place.type in ("return_statement", "return_expression") and function and parts(node):
        value = parts(node)[0]
        if place.language == "go":
            yield from _go(place, function, parts(value))
        else:
            yield from _changed(place, value, _templates(place, function))
    elif place.type in ("arrow_function", "lambda", "function_item"):
        body = node.child_by_field_name("body")
        # A callback is part of the function around it, and needs no spare fault of its own.
        is_callback = place.parent_type in ("arguments", "argument_list", "keyword_argument")
        templates = _templates(place, node)[: 1 if is_callback else None]
        if body and body.type != "statement_block":
            for value in _tails(body) if place.language == "rust" else [body]:
                yield from _changed(place, value, templates)


def _changed(place: Place, value: Node, templates: list[bytes]) -> Iterator[Edit]:
    text = place.script.text(value)
    if _NOTHING.fullmatch(text) or value.type in BOOLEANS:
        return
    if value.type in CALLS and is_harmless_call(Place(place.script, value, place)):
        return
    is_literal = value.type in NUMBERS | STRINGS
    if re.fullmatch(rb"-? ?\d+|\[\]|\{\}|\w+::new\(\)|vec!\[\]|\"\"", text):
        return
    for number, template in enumerate(templates):
        yield replace("return", value, template.replace(b"@", text), is_literal or number > 0)


def _templates(place: Place, function: Node) -> list[bytes]:
    declared = place.script.field(function, "type" if place.language == "java" else "return_type")
    match place.language:
        case "python":
            return [] if declared == b"None" else [b"None", b"not (@)"]
        case "javascript":
            return [b"undefined", b"!(@)"]
        case "typescript":
            # The value stays in the text, so that no name becomes unused.
            anything = [b"(Boolean(0) && (@)) as any", b"!(@) as any"]
            if re.search(rb"^: *(Promise<)?void", declared):
                return anything[:1]
            return _simple(declared.lstrip(b": ")) or anything
        case "java":
            if declared in (b"char", b"byte", b"short"):
                return [b"(%b) (%b)" % (declared, template) for template in _NUMBER]
            return _simple(declared) or ([b"true ? null : (@)"] if declared else [])
    if b"impl " in declared:
        return []
    # Naming the type keeps `sum()`, `parse()` and `collect()` able to infer theirs.
    return [b"{ let v: %b = @; %b }" % (declared, change) for change in _rust(declared)]


def _simple(declared: bytes) -> list[bytes]:
    if re.fullmatch(NUMERIC, declared):
        return _NUMBER
    if declared.lower() == b"string":
        return _STRING
    return _BOOLEAN if declared.lower() in (b"bool", b"boolean") else []


def _rust(declared: bytes) -> list[bytes]:
    """Expressions that give another value of a type than `v`."""
    if declared in (b"f32", b"f64"):
        return [b"v + 1.0", b"v - 1.0"]
    if declared == b"String":
        return [b'v + "X"', b'format!("X{}", v)']
    if simple := _simple(declared):
        return [template.replace(b"(@)", b"v") for template in simple]
    changes = []
    if wrapped := re.match(rb"(?:\w+::)*(?:Result|Option)<(\w+)[,>]", declared):
        changes = [b"v.map(|v| %b)" % change for change in _rust(wrapped[1])]
    if _RUST_EMPTY.match(declared):
        changes.insert(0, b"let _ = v; Default::default()")
    if declared.startswith(b"Vec<"):
        changes.append(b"v.into_iter().skip(1).collect()")
    return changes


def _tails(body: Node) -> Iterator[Node]:
    """The expressions that a Rust block can end on."""
    pending: list[Node | None] = [body]
    while pending:
        node = pending.pop()
        if node is None or (node.children[-1:] and node.children[-1].type == ";"):
            continue
        if node.type in ("block", "expression_statement", "else_clause", "unsafe_block"):
            pending += parts(node)[-1:]
        elif node.type == "if_expression":
            pending += [node.child_by_field_name(name) for name in ("consequence", "alternative")]
        elif node.type == "match_expression":
            arms = parts(node.child_by_field_name("body"))
            pending += [arm.child_by_field_name("value") for arm in arms]
        elif not node.type.endswith(("return_expression", "loop_expression", "_item")):
            yield node


def _go(place: Place, function: Node, values: list[Node]) -> Iterator[Edit]:
    types = _go_results(place, function)
    if not fails(place) and len(types) == len(values):
        for value, declared in zip(values, types, strict=True):
            sliced = [b"(@)[:0]", b"(@)[1:]"] if declared.startswith(b"[]") else []
            yield from _changed(place, value, _simple(declared) or sliced)
        if any(_simple(declared) or declared.startswith(b"[]") for declared in types):
            return
    is_zero = re.compile(rb'nil|0|""|false|[\w.]+\{\}').fullmatch
    if types and not all(is_zero(place.head(value)) for value in values):
        zeros = b", ".join(b"*new(%b)" % declared for declared in types)
        yield replace("return", place.node, b"if false { %b }; return %b" % (place.text, zeros))


def fails(place: Place) -> bool:
    """Whether a Go `return` gives an error, beside which its other values mean nothing."""
    if place.language != "go" or place.type != "return_statement" or not parts(place.node):
        return False
    last = place.head(parts(parts(place.node)[0])[-1])
    return bool(re.match(rb"(\w+\.)?[eE]rr|&?\w*Error\{", last))


def _go_results(place: Place, function: Node) -> list[bytes]:
    result = function.child_by_field_name("result")
    if result is None or result.type != "parameter_list":
        return [place.script.text(result)] if result else []
    return [
        place.script.field(declaration, "type")
        for declaration in parts(result)
        for _ in range(max(1, len(declaration.children_by_field_name("name"))))
    ]
