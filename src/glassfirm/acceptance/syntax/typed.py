"""Guesses at what a compiler would refuse. A fault that it catches says nothing of the checks."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from glassfirm.acceptance.syntax.grammars import parts, walk
from glassfirm.acceptance.syntax.places import NUMBERS, STRINGS, Place

if TYPE_CHECKING:
    from tree_sitter import Node

COMPILED = frozenset({"go", "java", "rust", "typescript"})
NUMERIC = rb"(?:u?int\d*|float\d*|[iuf]\d+|[iu]size|long|double|number|Integer|Long|Double)"
_SEQUENCES = STRINGS | {"list", "tuple", "concatenated_string", "raw_string_literal"}
_TESTS = frozenset({"binary_expression", "unary_expression", "parenthesized_expression"})
_NARROWING = re.compile(
    rb"\b(null|undefined|typeof|instanceof|in|is[A-Z]\w*)\b|==\s*([\"']|[A-Z]\w*\.)"
)


def is_arithmetic(place: Place, operator: str) -> bool:
    """Whether an operator works on numbers, and does not join, repeat or format text."""
    operands = _operands(place.node)
    if any(operand.type in _SEQUENCES for operand in operands):
        return False
    if place.language not in COMPILED or not operator.startswith("+"):
        return True
    around = place.head(place.function or place.script.root)
    if not re.search(rb"[sS]tr|[\"`']", around):
        return True
    numeric = [_is_number(place, operand, around) for operand in operands]
    # Java and TypeScript add numbers to strings; Go and Rust do not.
    return any(numeric) if place.language in ("go", "rust") else all(numeric)


def narrows(place: Place) -> bool:
    """Whether a condition, or a part of one, gives a type to the code that it guards."""
    if place.language not in ("typescript", "java"):
        return False
    whole = place
    for outer in place.outward():
        if outer is not place and outer.type not in _TESTS:
            break
        whole = outer
    text = whole.head(whole.node)
    if place.language == "java":
        return bool(re.search(rb"instanceof\s+[\w.<>?]+\s+\w", text))
    if whole.field != "condition" and not re.search(rb"&&|\|\|", text):
        return False
    if _NARROWING.search(text):
        return True
    # A bare name narrows if it can be absent, which a boolean cannot.
    around = place.head(place.function)
    names = [whole.head(node) for node in walk(whole.node, _is_logic) if not _is_logic(node)]
    return any(
        re.fullmatch(rb"[\w.?$]+", name)
        and not re.search(re.escape(name) + rb"(: boolean| = true| = false)", around)
        for name in names
    )


def is_pattern(place: Place) -> bool:
    """Whether a literal is a label, a key or a length, which must be distinct or match a type."""
    if place.language not in COMPILED:
        return False
    for outer in place.outward(4):
        if outer.field in ("pattern", "key", "length") or outer.type == "switch_label":
            return True
        if outer.field == "value" and outer.parent_type in ("expression_case", "switch_case"):
            return True
        if outer.field == "condition":
            break
    return place.parent_type == "field_expression" and place.field == "field"


def must_be_assigned(place: Place, target: bytes) -> bool:
    """Whether a variable or a field has no value until it is assigned."""
    name = re.escape(target.removeprefix(b"this."))
    around = place.head(place.function)
    in_constructor = place.function is None or bool(
        "constructor" in place.function.type or re.match(rb"(\w+ )?constructor\b", around)
    )
    if place.language == "java":
        if in_constructor and re.search(rb"final [^;=(]*\b%b\s*[;,]" % name, place.script.source):
            return True
        return bool(re.search(rb"[\w>\],](?<!return) +%b\s*[;,]" % name, around))
    if place.language == "typescript" and in_constructor and target.startswith(b"this."):
        return True
    return bool(re.search(rb"(?m)\b(let|var)( mut)? %b\b[^=\n]*(;|$)" % name, around))


def _is_logic(node: Node) -> bool:
    operator = node.child_by_field_name("operator")
    if node.type == "parenthesized_expression":
        return True
    return operator is not None and operator.type in ("&&", "||", "!")


def _operands(node: Node) -> list[Node]:
    """The last few operands of a chain such as `a + b + c`."""
    operands: list[Node] = []
    while len(operands) < 8 and len(sides := parts(node)) == 2:
        node = sides[0]
        operands.append(sides[1])
        operator = node.child_by_field_name("operator")
        if operator is None or operator.type != "+":
            break
    operands.append(node)
    return [parts(each)[0] if each.type == "expression_list" else each for each in operands]


def _is_number(place: Place, operand: Node, around: bytes) -> bool:
    text = place.head(operand)
    operator = operand.child_by_field_name("operator")
    if operand.type in NUMBERS or (operator and operator.type in ("-", "*", "/", "%")):
        return True
    if re.fullmatch(rb"len\(.*\)|[\w.]+\.(len\(\)|size\(\)|length(\(\))?)", text):
        return True
    if operand.type != "identifier":
        return False
    name = re.escape(text)
    after = rb"\b%b((, \w+)*:? %b\b(?!\[)| :?= -?\d)" % (name, NUMERIC)
    return bool(re.search(rb"%b|\b%b %b\b" % (after, NUMERIC, name), around))
