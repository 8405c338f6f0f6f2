"""Markdown with YAML frontmatter, as the packages in the wild have it."""

import json
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml
from anyascii import anyascii

from glassfirm.base.errors import Invalid
from glassfirm.library.sources import MAX_BYTES

CREDITS = ("version", "license", "authors", "homepage", "tags", "sources", "metadata")
"""The keys that any document may have, which an export gives back as they came."""

_FENCED = re.compile(r"\A\s*?^---+[ \t]*\n(.*?)^---+[ \t]*$", re.DOTALL | re.MULTILINE)
_OPENED = re.compile(r"\s*?---+[ \t]*\n")
_PLAIN = r"""[^\s"'\[{|>#]"""
_PROSE = re.compile(
    rf"^((?i:name|title|role|description):[ \t]+)({_PLAIN}.*(?:\n[ \t]+\S.*)*)", re.MULTILINE
)
_GOALS = re.compile(r"^(?i:goals):[ \t]*\n\s*?^( *)- .*(?:\n(?:[ -].*)?)*", re.MULTILINE)
_MISREAD = re.compile(r":( |$)| #\S|^[@`*&!%]")
_MAX_DEPTH = 30
_TAG = "tag:yaml.org,2002:"


class _Loader(yaml.SafeLoader):
    """`No`, `1.10` and `2026-01-01` stay the words that their author meant."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [
            (f"{_TAG}null", re.compile(r"(~|null|Null|NULL|)$")),
            (f"{_TAG}bool", re.compile(r"(true|True|TRUE|false|False|FALSE)$")),
            (f"{_TAG}int", re.compile(r"(0|-?[1-9][0-9]{0,17})$")),
        ]
    }
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        # A few aliases can stand for gigabytes.
        if self.check_event(yaml.AliasEvent):
            raise Invalid("Its YAML has an alias (*name). Write the value out.")
        if (depth := self.depth) > _MAX_DEPTH:
            raise Invalid("Its YAML is nested too deeply.")
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth = depth
        return node


class _Dumper(yaml.SafeDumper):
    """Each value on one line, which no reader can take for the end of the frontmatter."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def choose_scalar_style(self) -> Any:
        style = super().choose_scalar_style()
        return style and '"'


@dataclass(frozen=True)
class Document:
    path: str
    head: Mapping[str, Any]
    """With its keys in lower case, and without `_` and `-`."""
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
    if len(content) > MAX_BYTES:
        raise Invalid(f"It is larger than {MAX_BYTES:,} bytes.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Invalid("It is not UTF-8 text. Save it as UTF-8.")
    return re.sub(r"\r\n?", "\n", text)


def split(text: str) -> tuple[str, str]:
    """The frontmatter, with its lines numbered as in the file, and the body."""
    if not _OPENED.match(text):
        return "", text.lstrip("\n").rstrip()
    if not (found := _FENCED.match(text)):
        raise Invalid("Its frontmatter is not closed. End it with a line of ---.")
    head = "\n" * text.count("\n", 0, found.start(1)) + found[1]
    return head, text[found.end() :].lstrip("\n").rstrip()


def document(path: str, head: str, body: str) -> Document:
    settings = parsed(_with_prose_quoted(head)).items()
    return Document(
        path, {re.sub("[-_ ]", "", k.lower()): v for k, v in settings if v is not None}, body
    )


def parsed(text: str) -> dict[str, Any]:
    """Keys with values that JSON can hold."""
    try:
        untabbed = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text)
        value = yaml.load(untabbed, _Loader) or {}
        stored = json.dumps(value, ensure_ascii=False, allow_nan=False)
        # An escape can spell half of a pair, as JSON's writers do, or a NUL.
        stored = stored.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        value = json.loads(re.sub(r"(\\\\)|\\u0000", r"\1", stored))
    except yaml.MarkedYAMLError as error:
        line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise Invalid(f"Bad YAML{line}: {error.problem}.") from None
    except (yaml.YAMLError, TypeError, ValueError, LookupError, AttributeError) as error:
        raise Invalid(f"Bad YAML: {str(error).splitlines()[0]}.") from None
    if not isinstance(value, dict):
        raise Invalid("Its YAML should be keys with values, such as `name: Editor`.")
    return value


def dumped(settings: Mapping[str, Any]) -> str:
    given = {key: value for key, value in settings.items() if value not in (None, "", [], {})}
    return yaml.dump(given, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=2**30)


def written(head: Mapping[str, Any], body: str) -> str:
    return f"---\n{dumped(head)}---\n" + (f"\n{body}\n" if body else "")


def slug_of(*names: str) -> str:
    """From the first name that has a letter or a digit, in any script."""
    for name in names:
        spaced = re.sub(r"[\u3400-\u9fff]", r" \g<0> ", name[:200])
        if words := re.findall(r"[a-z0-9]+", anyascii(spaced).lower()):
            return "-".join(words)[:60].strip("-")
    return "unnamed"


def unique(slug: str, taken: Mapping[str, object] | set[str]) -> str:
    numbered = (f"{slug}-{number}" for number in range(2, len(taken) + 3))
    return slug if slug not in taken else next(each for each in numbered if each not in taken)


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
