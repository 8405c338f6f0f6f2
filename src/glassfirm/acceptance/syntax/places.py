"""A node with what surrounds it, and an edit of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from glassfirm.acceptance.syntax.grammars import Script

if TYPE_CHECKING:
    from tree_sitter import Node

FUNCTIONS = frozenset(
    {
        "arrow_function",
        "closure_expression",
        "compact_constructor_declaration",
        "constructor_declaration",
        "func_literal",
        "function_declaration",
        "function_definition",
        "function_expression",
        "function_item",
        "generator_function",
        "generator_function_declaration",
        "lambda",
        "lambda_expression",
        "method_declaration",
        "method_definition",
    }
)
CALLS = frozenset(
    {
        "call",
        "call_expression",
        "macro_invocation",
        "method_invocation",
        "new_expression",
        "object_creation_expression",
    }
)
ASSIGNMENTS = frozenset(
    {
        "assignment",
        "assignment_expression",
        "assignment_statement",
        "augmented_assignment",
        "augmented_assignment_expression",
        "compound_assignment_expr",
        "dec_statement",
        "inc_statement",
        "update_expression",
    }
)
STRINGS = frozenset({"string", "template_string", "string_literal", "interpreted_string_literal"})
NUMBERS = frozenset(
    {
        "decimal_floating_point_literal",
        "decimal_integer_literal",
        "float",
        "float_literal",
        "int_literal",
        "integer",
        "integer_literal",
        "number",
    }
)
BOOLEANS = frozenset({"true", "false", "boolean_literal"})
_NEARBY = 2_000
"""How many bytes of a node, and so of a huge function, a guess about it reads."""


class Edit(NamedTuple):
    kind: str
    start: int
    end: int
    replacement: bytes
    spare: bool = False
    """Whether it is used only in a function that offers too little else."""


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Place:
    """A node with its surroundings, which tree-sitter can find only by a search from the root."""

    script: Script
    node: Node
    parent: Place | None = None
    field: str | None = None
    function: Node | None = None

    @property
    def language(self) -> str:
        return self.script.language

    @property
    def type(self) -> str:
        return self.node.type

    @property
    def text(self) -> bytes:
        return self.script.text(self.node)

    @property
    def parent_type(self) -> str:
        return self.parent.type if self.parent else ""

    def head(self, node: Node | None) -> bytes:
        """The start of a node's text: enough for a guess, and cheap however large the node is."""
        if node is None:
            return b""
        return self.script.source[node.start_byte : min(node.end_byte, node.start_byte + _NEARBY)]

    def part(self, name: str) -> bytes:
        return self.head(self.node.child_by_field_name(name))

    def children(self) -> Iterator[Place]:
        function = self.node if self.type in FUNCTIONS else self.function
        cursor = self.node.walk()
        more = cursor.goto_first_child()
        while more:
            if (node := cursor.node) and node.is_named:
                yield Place(self.script, node, self, cursor.field_name, function)
            more = cursor.goto_next_sibling()

    def outward(self, most: int = 12) -> Iterator[Place]:
        """This place, and then the nearest that surround it."""
        place: Place | None = self
        for _ in range(most):
            if place is None:
                return
            yield place
            place = place.parent

    def callee(self) -> bytes:
        """What a call calls, such as `log.info`. Of a long chain, only the end."""
        if self.type not in CALLS:
            return b""
        arguments = self.node.child_by_field_name("arguments") or self.node.children[-1]
        start = max(self.node.start_byte, arguments.start_byte - 120)
        return self.script.source[start : arguments.start_byte].strip()


def replace(kind: str, node: Node, replacement: bytes, spare: bool = False) -> Edit:
    return Edit(kind, node.start_byte, node.end_byte, replacement, spare)
