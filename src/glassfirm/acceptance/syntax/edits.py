"""The faults that one node offers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from glassfirm.acceptance.syntax import harmless, returns, typed
from glassfirm.acceptance.syntax.grammars import parts
from glassfirm.acceptance.syntax.places import (
    ASSIGNMENTS,
    BOOLEANS,
    CALLS,
    NUMBERS,
    STRINGS,
    Edit,
    Place,
    replace,
)

_OPPOSITES = {"==": "!=", "===": "!==", "<": ">=", ">": "<=", "is": "is not", "in": "not in"}
_OPPOSITES |= {after: before for before, after in _OPPOSITES.items()}
_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_LOGIC = {"and": "or", "or": "and", "&&": "||", "||": "&&"}
_ARITHMETIC = {
    "+": "-",
    "-": "+",
    "*": "+",
    "/": "*",
    "//": "*",
    "%": "/",
    "**": "*",
    "&": "|",
    "|": "&",
    "^": "|",
    "<<": ">>",
    ">>": "<<",
    "+=": "-=",
    "-=": "+=",
    "*=": "/=",
    "/=": "*=",
    "//=": "*=",
    "++": "--",
    "--": "++",
}
_DECIMAL = re.compile(rb"(0|[1-9][\d_]{0,24}?)((\.\d*)?(_?[iuf](\d+|size)|[lLfFdDn])?)")
_ADDS = re.compile(rb"(?i)(append|push|print(ln|f)?|console\.log|write(string)?)$")
_FLIPPED = {b"True": b"False", b"False": b"True", b"true": b"false", b"false": b"true"}
_BINARY = frozenset(
    {"binary_expression", "binary_operator", "boolean_operator", "comparison_operator"}
)
_UNARY = frozenset({"not_operator", "unary_expression", "unary_operator"})
_LOOPS = frozenset({"while_statement", "while_expression", "do_statement", "for_statement"})
_BLOCKS = frozenset(
    {"block", "constructor_body", "statement_list", "switch_block_statement_group"}
    | {"module", "program", "statement_block", "switch_case", "switch_default"}
)
_HOLDS_TEXT = _BINARY | ASSIGNMENTS | {
    *("return_statement", "return_expression", "yield", "yield_expression", "expression_list"),
    *("conditional_expression", "ternary_expression", "arrow_function", "lambda", "block"),
    *("variable_declarator", "let_declaration", "const_item", "match_arm", "switch_rule"),
    *("list", "array", "tuple", "literal_element", "attribute", "field_expression"),
}  # fmt: skip
_USES_TEXT = re.compile(
    rb"(?i)(split|join|replace(all)?|(starts|ends)_?with|has(pre|suf)fix|contains|includes|equals"
    rb"|append|push(_str)?|print(ln|f)?|console\.log|format|write(ln|string)?|::from|^Some|^Ok)!?$"
)


def edits_at(place: Place) -> Iterator[Edit]:
    kind = place.type
    if kind in NUMBERS:
        yield from _number(place)
    elif kind in BOOLEANS:
        yield from _boolean(place)
    elif kind in STRINGS:
        yield from _string(place)
    elif kind in _UNARY:
        yield from _unary(place)
    elif kind in _BINARY or kind in ASSIGNMENTS:
        yield from _operators(place)
    if _is_condition(place):
        yield from _negated(place)
    if kind == "expression_statement" or place.parent_type == "statement_list":
        yield from _dropped(place)
    yield from returns.returned(place)


def _operators(place: Place) -> Iterator[Edit]:
    for operator in place.node.children:
        sign = operator.type
        if operator.is_named:
            continue
        swaps = []
        has_opposite = sign in _OPPOSITES and (sign != "in" or place.language == "python")
        if has_opposite and not typed.narrows(place):
            swaps.append(("comparison", _OPPOSITES[sign]))
        elif sign in _LOGIC and not typed.narrows(place):
            swaps.append(("logic", _LOGIC[sign]))
        elif sign in _ARITHMETIC and typed.is_arithmetic(place, sign) and not _steps_a_loop(place):
            swaps.append(("arithmetic", _ARITHMETIC[sign]))
        if sign in _BOUNDARIES and not _ties_are_alike(place):
            swaps.append(("boundary", _BOUNDARIES[sign]))
        before = place.script.source[max(0, operator.start_byte - 40) : operator.start_byte]
        for kind, other in swaps:
            # After a cast, `<` would open the type's arguments.
            if other not in ("<", "<<") or not re.search(rb"\bas [\w:]+\s*$", before):
                yield replace(kind, operator, other.encode())


def _ties_are_alike(comparison: Place) -> bool:
    """Whether a comparison picks one of its operands, as in a maximum, a clamp or `abs`."""
    outer = next((p for p in comparison.outward(3) if _is_condition(p)), None)
    if outer is None or outer.parent is None:
        return False
    choice = outer.parent
    is_ternary = choice.type == "conditional_expression"
    chosen = choice.head(choice.node.children[0]) if is_ternary else choice.part("consequence")
    operands = b"|".join(re.escape(comparison.head(node)) for node in parts(comparison.node))
    picks = rb"(?m)(^|return|[^-+*/]=|\{)\s*-?(%b)\s*([;}#]|$)" % operands
    return bool(re.search(picks, chosen))


def _steps_a_loop(place: Place) -> bool:
    """Whether this moves a loop towards its end. A fault there would only run out of time."""
    step = next((outer for outer in place.outward(3) if outer.type in ASSIGNMENTS), None)
    if step is None:
        return False
    if step.field in ("update", "increment"):
        return True
    target = step.head(parts(step.node)[0])
    for loop in step.outward():
        if loop.type in _LOOPS and not loop.node.child_by_field_name("right"):
            header = loop.part("condition") or loop.head(parts(loop.node)[0])
            if target in re.findall(rb"[\w.]+", header):
                return True
    return False


def _unary(place: Place) -> Iterator[Edit]:
    operator, operand = place.node.children[0], place.node.children[-1]
    negates = operator.type in ("not", "!") and not typed.narrows(place)
    if negates or (operator.type == "-" and operand.type not in NUMBERS):
        kind = "condition" if negates else "arithmetic"
        yield Edit(kind, operator.start_byte, operand.start_byte, b"")


def _is_condition(place: Place) -> bool:
    if place.parent and place.parent_type in ("conditional_expression", "if_clause"):
        return place.node == parts(place.parent.node)[place.parent_type != "if_clause"]
    return place.field == "condition" and not place.parent_type.startswith("switch")


def _negated(place: Place) -> Iterator[Edit]:
    node = place.node
    if node.type == "parenthesized_expression" and parts(node):
        node = parts(node)[0]
    # These have an opposite already, or bind names, or are no expression.
    if node.type in _UNARY | BOOLEANS or node.type.startswith("let_") or "statement" in node.type:
        return
    if any(child.type in _OPPOSITES for child in node.children) or typed.narrows(place):
        return
    negation = b"not (%b)" if place.language == "python" else b"!(%b)"
    yield replace("condition", node, negation % place.script.text(node))


def _number(place: Place) -> Iterator[Edit]:
    found = _DECIMAL.fullmatch(place.text)
    if not found or typed.is_pattern(place) or _only_its_sign_counts(place):
        return
    value = int(found[1].replace(b"_", b""))
    # A large number may be the most that its type can hold.
    other = value + 1 if value < 100 else value - 1
    yield replace("number", place.node, b"%d%b" % (other, found[2]))


def _only_its_sign_counts(number: Place) -> bool:
    """Whether a 1 or a -1 is the result of a function that orders things."""
    if number.text != b"1" or number.function is None or number.parent_type in _BINARY:
        return False
    name = number.script.field(number.function, "name")
    sorts = any(re.search(rb"(?i)sort\w*$", outer.callee()) for outer in number.outward())
    return bool(re.search(rb"(?i)compar|cmp", name)) or (sorts and number.language != "python")


def _boolean(place: Place) -> Iterator[Edit]:
    loops_forever = any(_is_condition(outer) for outer in place.outward(2)) and (
        place.parent_type not in _BINARY
    )
    tags_a_union = place.language == "typescript" and place.parent_type == "pair"
    if not (loops_forever or tags_a_union or typed.is_pattern(place)):
        yield replace("boolean", place.node, _FLIPPED[place.text])


def _string(place: Place) -> Iterator[Edit]:
    quote = place.node.children[0] if place.node.child_count else None
    if quote is None or (place.language == "java" and quote.type == '"""'):
        return
    if _is_text(place) and not harmless.is_message(place) and not typed.is_pattern(place):
        yield Edit("string", quote.end_byte, quote.end_byte, b"X")


def _is_text(string: Place) -> bool:
    """Whether a string is data, rather than a key, a mode or the name of something."""
    parent = string.parent
    if parent is None:
        return False
    if parent.type in ("arguments", "argument_list", "token_tree") and parent.parent:
        return bool(_USES_TEXT.search(parent.parent.callee()))
    if string.language == "typescript" and string.type == "string":
        # Anywhere else, its type may be a union of strings.
        if parent.type == "return_statement" and string.function:
            return string.script.field(string.function, "return_type").lstrip(b": ") == b"string"
        return parent.part("operator") in (b"+", b"+=")
    return parent.type in _HOLDS_TEXT or (parent.type == "pair" and string.field == "value")


def _dropped(statement: Place) -> Iterator[Edit]:
    action = statement
    while action.type in ("expression_statement", "await", "await_expression", "try_expression"):
        inner = next(action.children(), None)
        if inner is None:
            return
        action = inner
    if action.type in CALLS:
        if action.callee() == b"super" or harmless.is_harmless(action):
            return
    elif action.type not in ASSIGNMENTS or not _can_go(action):
        return
    yield from _spoiled(statement, action)
    text, in_block = statement.text, statement.parent_type in _BLOCKS
    # Where a compiler would miss the names that the statement uses, it stays but never runs.
    match statement.language:
        case "python":
            yield replace("statement", statement.node, b"pass")
        case "javascript" if statement.field != "condition":
            yield replace("statement", statement.node, b"{}")
        case "typescript" if in_block:
            yield replace("statement", statement.node, b"if (Boolean(0)) { %b }" % text)
        case "java" if in_block:
            yield replace("statement", statement.node, b"if (false) { %b }" % text)
        case "go" | "rust" if in_block:
            yield replace("statement", statement.node, b"if false { %b }" % text)


def _spoiled(statement: Place, action: Place) -> Iterator[Edit]:
    """A spare fault for a function that only acts: a value is lost, or is added twice."""
    if statement.language in ("python", "javascript"):
        given = parts(action.node.child_by_field_name("arguments"))[:1]
        value = action.node.child_by_field_name("right") or next(iter(given), None)
        if value and re.fullmatch(rb"(?!None|undefined|null)[\w.]+", action.head(value)):
            nothing = b"None" if statement.language == "python" else b"undefined"
            yield replace("value", value, nothing, spare=True)
    elif statement.language != "rust" and statement.parent_type in _BLOCKS:
        call = statement.text.removesuffix(b";")
        if _ADDS.search(action.callee()):
            yield replace("value", statement.node, b"%b; %b" % (call, statement.text), spare=True)


def _can_go(assignment: Place) -> bool:
    """Whether the code would still run without an assignment, and come to an end."""
    target = assignment.head(parts(assignment.node)[0])
    if target == b"_" or harmless.is_harmless(assignment) or _steps_a_loop(assignment):
        return False
    if not any(child.type == "=" for child in assignment.node.children):
        return assignment.type != "assignment"
    if assignment.language in typed.COMPILED:
        return not typed.must_be_assigned(assignment, target)
    if assignment.function is None:
        return False
    if assignment.language == "python" and not re.search(rb"[.\[]", target):
        # Without its first binding a name only raises an error, which any run would catch.
        before = assignment.head(assignment.function)
        before = before[: assignment.node.start_byte - assignment.function.start_byte]
        return bool(re.search(rb"\b%b\b" % re.escape(target), before))
    return True
