"""Markdown with YAML frontmatter, as the packages in the wild have it."""

import json
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml
from anyascii import anyascii

from glassfirm.base.config_files import decode, parse_yaml
from glassfirm.base.errors import Invalid
from glassfirm.base.text import storable
from glassfirm.library.sources import plain_key

CREDITS = ("version", "license", "authors", "homepage", "tags", "sources", "metadata")
"""The keys that any document may have, which an export gives back as they came."""

_FENCED = re.compile(r"\A\s*?^---+[ \t]*\n(.*?)^---+[ \t]*$", re.DOTALL | re.MULTILINE)
_OPENED = re.compile(r"\s*?---+[ \t]*\n")
_PLAIN = r"""[^\s"'\[{|>#]"""
_PROSE = re.compile(
    rf"^((?i:name|title|role|description):[ \t]+)({_PLAIN}.*(?:\n[ \t]+\S.*)*)", re.MULTILINE
)
_GOALS = re.compile(r"^(?i:goals):[ \t]*\n\s*?^( *)- .*(?:\n(?:[ -].*)?)*", re.MULTILINE)
_MISREAD = re.compile(r":( |$)| #|^[@`*&!%]")


class _OneLineDumper(yaml.SafeDumper):
    """Writes each value on one line, so that no reader takes a `---` in it for the end."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def choose_scalar_style(self) -> Any:
        style = super().choose_scalar_style()
        return '"' if style else style


@dataclass(frozen=True)
class Document:
    """One Markdown file of a package."""

    path: str
    head: Mapping[str, Any]
    """The frontmatter, with its keys in lower case and without `_` and `-`."""
    body: str

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def place(self) -> str:
        """What its path calls it: `cto` for both agents/cto/AGENTS.md and agents/cto.md."""
        stem = posixpath.splitext(posixpath.basename(self.path))[0]
        reserved = ("company", "team", "agents", "agent", "project", "task", "skill")
        return posixpath.basename(self.folder) if stem.lower() in reserved else stem

    @property
    def name(self) -> str:
        heading = re.match(r"#+[ \t]+(.+)", self.body)
        named = self.line("name") or self.line("title") or (heading and heading[1].strip())
        return (named or self.place)[:200].strip()

    @property
    def credits(self) -> dict[str, Any]:
        return {key: self.head[key] for key in CREDITS if key in self.head}

    def text(self, key: str) -> str:
        return _words(self.head.get(key)).strip()

    def line(self, key: str) -> str:
        return " ".join(self.text(key).split())

    def items(self, key: str) -> list[str]:
        value = self.head.get(key)
        found = (_words(each).strip() for each in (value if isinstance(value, list) else [value]))
        return [each for each in found if each]

    def leading_to(self, reference: str) -> str:
        """The path in the package that a relative one in this document means."""
        return posixpath.normpath(posixpath.join(self.folder, reference.replace("\\", "/")))

    def opening(self) -> str:
        """The first paragraph of prose, on one line."""
        for paragraph in re.split(r"\n\s*\n", self.body[:10_000]):
            lines = [line for line in paragraph.split("\n") if not re.match(r"\s*[#`|<>-]", line)]
            if words := " ".join(" ".join(lines).replace("**", "").split()):
                return words
        return ""


def decoded(content: bytes) -> str:
    return decode(content, "It")


def split(text: str) -> tuple[str, str]:
    """The frontmatter, with its lines numbered as in the file, and the body."""
    if not _OPENED.match(text):
        return "", text.lstrip("\n").rstrip()
    if not (found := _FENCED.match(text)):
        raise Invalid("Its frontmatter is not closed. End it with a line of ---.")
    head = "\n" * text.count("\n", 0, found.start(1)) + found[1]
    return head, text[found.end() :].lstrip("\n").rstrip()


def document(path: str, head: str, body: str) -> Document:
    settings: dict[str, Any] = {}
    for spelt, value in parsed(_with_prose_quoted(head)).items():
        key = plain_key(spelt)
        if key in settings:
            raise Invalid(f"The key {spelt} is there twice. Keep one of them.")
        settings[key] = value
    # A blank list of tools says something: that there are none.
    given = {key: value for key, value in settings.items() if value is not None or "tool" in key}
    return Document(path, given, body)


def parsed(text: str) -> dict[str, Any]:
    """Parse YAML into keys with values that can be stored as JSON."""
    untabbed = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text)
    value = parse_yaml(untabbed, "It", aliases=False) or {}
    if not isinstance(value, dict):
        raise Invalid("Its YAML should be keys with values, such as `name: Editor`.")
    try:
        as_json = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise Invalid(f"Its YAML has a value that cannot be kept: {error}.") from None
    # An escape can spell a NUL, or half of a surrogate pair, as JSON's writers do.
    without_nuls = re.sub(r"(\\\\)|\\u0000", r"\1", as_json)
    return dict(json.loads(storable(without_nuls)))


def dumped(settings: Mapping[str, Any]) -> str:
    given = {key: value for key, value in settings.items() if value not in (None, "", [], {})}
    return yaml.dump(given, Dumper=_OneLineDumper, allow_unicode=True, sort_keys=False, width=2**30)


def written(head: Mapping[str, Any], body: str) -> str:
    return f"---\n{dumped(head)}---\n" + (f"\n{body}\n" if body else "")


def slug_of(*names: str) -> str:
    """Make an ASCII slug from the first name that has a letter or a digit, in any script."""
    for name in names:
        spaced = re.sub(r"[\u3400-\u9fff]", r" \g<0> ", name[:200])
        if words := re.findall(r"[a-z0-9]+", anyascii(spaced).lower()):
            return "-".join(words)[:60].strip("-")
    return "unnamed"


def unique(slug: str, taken: Mapping[str, object] | set[str]) -> str:
    """The slug, with a number after it if it is taken."""
    free, number = slug, 1
    while free in taken:
        number += 1
        free = f"{slug}-{number}"
    return free


def _with_prose_quoted(head: str) -> str:
    """`- Ship it: fast` and `description: Our #1 goal` are sentences, which YAML would cut up."""

    def quote(found: re.Match[str]) -> str:
        lead, words = found[1], " ".join(found[2].split())
        if not _MISREAD.search(re.sub(r"[ \t\n]+", " ", found[2])):
            return found[0]
        return lead + json.dumps(words, ensure_ascii=False) + "\n" * found[2].count("\n")

    def quote_goals(block: re.Match[str]) -> str:
        indent = block[1]
        item = rf"^({indent}- +)({_PLAIN}.*(?:\n{indent} +\S.*)*)"
        return re.sub(item, quote, block[0], flags=re.MULTILINE)

    return _GOALS.sub(quote_goals, _PROSE.sub(quote, head))


def _words(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_words(each)}".strip() for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_words, value))
    return "" if value is None else str(value)
