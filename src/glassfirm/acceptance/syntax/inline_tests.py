"""Putting the tests inside a source file back as they were."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from glassfirm.acceptance.syntax import doctests, recognise
from glassfirm.acceptance.syntax.comments import Token, tokens_of
from glassfirm.acceptance.syntax.grammars import Script, parts, scripts_in
from glassfirm.base.text import uses_crlf

if TYPE_CHECKING:
    from tree_sitter import Node

Scope = tuple[bytes, ...]
Edit = tuple[int, int, bytes]
_MAIN: Scope = (b"__main__",)


@dataclass(frozen=True)
class _Test:
    """A statement or an item that is a test."""

    scope: Scope
    name: bytes
    code: tuple[Token, ...]
    start: int
    end: int
    text: bytes
    indent: bytes


@dataclass(frozen=True)
class _Doc:
    """The place of something's documentation, which may have no examples or be empty."""

    examples: list[bytes]
    start: int
    end: int
    text: bytes = b""
    without_examples: bytes = b""
    then: bytes = b""
    """What must follow any text that is put in this place."""


@dataclass
class _File:
    language: str = ""
    tests: list[_Test] = field(default_factory=list)
    docs: dict[Scope, _Doc] = field(default_factory=dict)
    ends: dict[Scope, tuple[int, bytes]] = field(default_factory=dict)
    """Where in each scope a test can be added, and with what indentation."""

    def add_doc(self, owner: Scope, doc: _Doc) -> None:
        while owner in self.docs:  # A getter and its setter share a name.
            owner += (b"again",)
        self.docs[owner] = doc


def with_earlier_tests(path: str, old: bytes | None, new: bytes) -> bytes:
    """The new file with its inline tests as they were in `old`, which is None for a new file.

    Tests that were changed or removed are restored, and those that were added are removed. If
    only their comments, prose or layout differ, the result is `new` itself.
    """
    if old == new or (after := _read(path, new)) is None:
        return new
    before = _read(path, old or b"") or _File()
    edits = [*_restore_docs(before, after, len(new)), *_restore_tests(before, after, len(new))]
    if not edits:
        return new
    line_end = b"\r\n" if uses_crlf(new) else b"\n"
    pieces, at = [], 0
    for start, end, text in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [new[at:start], re.sub(rb"\r?\n", line_end, text)]
        at = end
    return b"".join(pieces) + new[at:]


def _restore_docs(before: _File, after: _File, size: int) -> Iterator[Edit]:
    for owner, doc in after.docs.items():
        earlier = before.docs.get(owner)
        if earlier and earlier.examples:
            if earlier.examples != doc.examples:
                yield doc.start, doc.end, earlier.text + doc.then
        elif doc.examples:
            yield doc.start, doc.end, doc.without_examples + doc.then
    # Examples whose owner is gone, or has another name, get an empty function to stand on.
    at = after.ends.get((), (size, b""))[0]
    for number, (owner, doc) in enumerate(before.docs.items()):
        if not doc.examples or owner in after.docs:
            continue
        if before.language == "python":
            yield at, at, b"\ndef earlier_examples_%d():\n    %b\n" % (number, doc.text)
        else:
            outer = re.sub(rb"(?m)^//!", b"///", doc.text)
            yield at, at, b"\n%bpub fn earlier_examples_%d() {}\n" % (outer, number)


def _restore_tests(before: _File, after: _File, size: int) -> Iterator[Edit]:
    missing = defaultdict(list)
    for test in _not_in(after, before.tests):
        missing[test.scope, test.name].append(test)
    for test in _not_in(before, after.tests):
        if earlier := missing[test.scope, test.name]:
            yield test.start, test.end, _indented(earlier.pop(0), test.indent)
        else:
            yield test.start, test.end, b"pass" if after.language == "python" else b""
    left = [test for tests in missing.values() for test in tests]
    for test in sorted(left, key=lambda test: test.start):
        if test.scope in after.ends:
            at, indent = after.ends[test.scope]
            yield at, at, b"\n%b%b\n" % (indent, _indented(test, indent))
        elif test.scope == _MAIN:
            yield size, size, b'\nif __name__ == "__main__":\n    %b\n' % _indented(test, b"    ")
        else:
            yield size, size, b"\n%b\n" % test.text


def _not_in(file: _File, tests: list[_Test]) -> Iterator[_Test]:
    present = Counter((test.scope, test.code) for test in file.tests)
    for test in tests:
        present[test.scope, test.code] -= 1
        if present[test.scope, test.code] < 0:
            yield test


def _indented(test: _Test, indent: bytes) -> bytes:
    return test.text.replace(b"\n" + test.indent, b"\n" + indent)


def _read(path: str, source: bytes) -> _File | None:
    scripts = scripts_in(path, source)
    if scripts is None:
        return None
    file = _File()
    for script in scripts:
        file.language = script.language
        file.ends[()] = (script.end, b"")
        if script.language == "python":
            _read_python_tests(script, file)
            _read_docstrings(script, file)
        elif script.language == "rust":
            _read_rust(script, file)
        else:
            for node in recognise.tests_among(script, script.root):
                file.tests.append(_test(script, (), [node]))
    return file


def _test(script: Script, scope: Scope, nodes: list[Node]) -> _Test:
    start, end = nodes[0].start_byte, nodes[-1].end_byte
    name = script.field(recognise.defined(nodes[-1]), "name") or nodes[-1].type.encode()
    code = tuple(token for node in nodes if not node.is_extra for token in tokens_of(script, node))
    indent = _indent(script, nodes[0]) or b""
    return _Test(scope, name, code, start, end, script.source[start:end], indent)


def _indent(script: Script, node: Node) -> bytes | None:
    """The blank space before a node on its line, or None if code comes before it there."""
    before = script.source[script.source.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
    before = before.removeprefix(b"\xef\xbb\xbf")
    return None if before.strip() else before


def _read_python_tests(script: Script, file: _File) -> None:
    for node in parts(script.root):
        if recognise.is_python_test(script, node):
            file.tests.append(_test(script, (), [node]))
        elif recognise.is_main_guard(script, node):
            # The guard may run the module's tests, so they must come before it.
            file.ends[()] = (min(node.start_byte, file.ends[()][0]), b"")
            body = parts(node.child_by_field_name("consequence"))
            tests = [part for part in body if recognise.is_python_test(script, part)]
            file.tests += [_test(script, _MAIN, [test]) for test in tests]
            if body and (indent := _indent(script, body[0])):
                file.ends[_MAIN] = (_end_of_guard(script, body, tests), indent)


def _end_of_guard(script: Script, body: list[Node], tests: list[Node]) -> int:
    """After the guard's last test, or else its last statement, but before it exits."""
    last = (tests or body)[-1]
    if re.match(rb"(sys\.)?exit\(|raise |(unittest|pytest)\.main\(", script.text(last)):
        return script.source.rfind(b"\n", 0, last.start_byte) + 1
    return last.end_byte


def _read_docstrings(script: Script, file: _File) -> None:
    pending: list[tuple[Scope, Node]] = [((), script.root)]
    tests = {test.start for test in file.tests}
    while pending:
        scope, node = pending.pop()
        if node != script.root and node.start_byte in tests:
            continue
        if node.type in ("function_definition", "class_definition"):
            scope += (script.field(node, "name"),)
        if node.type in ("module", "function_definition", "class_definition"):
            file.add_doc(scope, _docstring(script, node))
        if node.type not in ("function_definition", "expression_statement"):
            pending += [(scope, child) for child in reversed(parts(node))]


def _docstring(script: Script, owner: Node) -> _Doc:
    if string := doctests.docstring_of(script, owner):
        prose = doctests.PYTHON_EXAMPLE.sub(b"", doctests.docstring_content(script, string))
        bare = script.text(string.children[0]) + prose + script.text(string.children[-1])
        examples = doctests.python_examples(script, string)
        return _Doc(examples, *string.byte_range, script.text(string), bare)
    body = parts(owner if owner.type == "module" else owner.child_by_field_name("body"))
    if not body:
        return _Doc([], owner.end_byte, owner.end_byte, then=b"\n")
    indent = _indent(script, body[0])
    at = body[0].start_byte
    return _Doc([], at, at, then=b"; " if indent is None else b"\n" + indent)


def _read_rust(script: Script, file: _File) -> None:
    pending: list[tuple[Scope, Node]] = [((), script.root)]
    while pending:
        scope, body = pending.pop()
        start = body.start_byte
        if scope:
            start += 1
            file.ends[scope] = (body.end_byte - 1, b"")
        inner = [node for node in body.children if node.child_by_field_name("inner")]
        file.add_doc((*scope, b"!"), _doc_comments(script, inner, start, b"//!"))
        for leading, item in recognise.rust_items(body):
            if recognise.is_rust_test(script, leading):
                file.tests.append(_test(script, scope, [*leading, item]))
                continue
            names = [script.field(item, name) for name in ("name", "trait", "type")]
            owner = (*scope, item.type.encode(), names[0] or b" for ".join(names[1:]))
            file.add_doc(owner, _doc_comments(script, leading, item.start_byte, b"///"))
            members = item.child_by_field_name("body")
            if members and members.type.endswith(("declaration_list", "variant_list")):
                pending.append((owner, members))


def _doc_comments(script: Script, leading: list[Node], otherwise: int, marker: bytes) -> _Doc:
    comments = [node for node in leading if doctests.is_doc_comment(node)]
    if not comments:
        return _Doc([], otherwise, otherwise)
    start, end = comments[0].start_byte, comments[-1].end_byte
    between = [node for node in leading if start < node.start_byte < end and node not in comments]

    def lines(nodes: list[Node]) -> bytes:
        return b"".join(script.text(node).rstrip() + b"\n" for node in nodes)

    # Some comment must stay, for a crate that denies missing docs.
    bare = marker + b" Without its examples.\n"
    examples = doctests.rust_examples(script, comments)
    return _Doc(examples, start, end, lines(comments), bare, lines(between))
