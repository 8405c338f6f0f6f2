"""Reading a TOML, YAML or JSON file that a person wrote.

    webhooks = validated(Webhooks, read_toml(path, missing_ok=True), path)
    plan = parse_yaml(text, "The plan")

Whatever is wrong is raised as `Invalid`, in a sentence that starts with `name`: the file's path,
or words such as "The plan". What is too large or too deeply nested is refused before it can
take long.
"""

import json
import math
import re
import stat
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from glassfirm.base.errors import Invalid, explain

MAX_BYTES = 1_000_000
MAX_DEPTH = 50
"""How many lists and tables may lie inside one another."""

_TOO_DEEP = f"it is nested too deeply (more than {MAX_DEPTH} levels)"
_TOML_STRING_OR_COMMENT = re.compile(
    r"""
      "{3} (?: [^"\\] | \\. | "(?!"") )*+ "{0,5}
    | '{3} (?: [^'] | '(?!'') )*+ '{0,5}
    | " (?: [^"\\\n] | \\. )*+ "?
    | ' [^'\n]*+ '?
    | \# [^\n]*+
    """,
    re.VERBOSE | re.DOTALL,
)

Model = TypeVar("Model", bound=BaseModel)


def read_text(
    path: Path, name: str | None = None, *, limit: int = MAX_BYTES, missing_ok: bool = False
) -> str:
    """Read a file as `decode` does. With `missing_ok`, a file that does not exist is empty."""
    name = name or str(path)
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # reading a pipe could wait for ever
            raise Invalid(f"{name} must be a file.")
        with path.open("rb") as file:
            return decode(file.read(limit + 1), name, limit=limit)
    except OSError as error:
        if missing_ok and isinstance(error, FileNotFoundError):
            return ""
        raise Invalid(f"{name} cannot be read: {error.strerror}.") from None


def decode(data: bytes, name: str | Path, *, limit: int = MAX_BYTES) -> str:
    """Decode UTF-8, without a byte-order mark and with every line ending as LF."""
    if len(data) > limit:
        raise Invalid(f"{name} is larger than {limit:,} bytes.")
    try:
        return re.sub(r"\r\n?", "\n", data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Invalid(f"{name} is not UTF-8 text. Save it as UTF-8.") from None


def read_toml(path: Path, *, limit: int = MAX_BYTES, missing_ok: bool = False) -> dict[str, Any]:
    return parse_toml(read_text(path, limit=limit, missing_ok=missing_ok), path)


def parse_toml(text: str, name: str | Path) -> dict[str, Any]:
    with _explaining(name, "TOML"):
        # tomllib's time and memory grow with the square of the parts in a key like `a.b.c`.
        bare = _TOML_STRING_OR_COMMENT.sub("", text)
        if any(piece.count(".") > MAX_DEPTH for piece in re.split("[=,\n]", bare)):
            raise ValueError(_TOO_DEEP)
        table = tomllib.loads(text)
        _check_depth(table)
        return table


def parse_json(text: str, name: str | Path) -> Any:
    with _explaining(name, "JSON"):
        try:
            value = json.loads(text)
        except json.JSONDecodeError as error:
            problem = error.msg.removesuffix(" at")
            raise Invalid(f"{name} is not valid JSON at line {error.lineno}: {problem}.") from None
        _check_depth(value)
        return value


def parse_yaml(text: str, name: str | Path, *, loader: Any = None, aliases: bool = True) -> Any:
    """Parse one document with PyYAML's `SafeLoader`, or with another safe `loader`."""
    import yaml  # every command reads its settings, but few read YAML

    with _explaining(name, "YAML"):
        try:
            _check_yaml_events(text, aliases=aliases)
            value = yaml.load(text, loader or yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            line = f" at line {error.problem_mark.line + 1}" if error.problem_mark else ""
            advice = "Indent with spaces, and put text that has a colon in quotes."
            raise Invalid(f"{name} is not valid YAML{line}: {error.problem}. {advice}") from None
        except yaml.YAMLError as error:
            raise ValueError(str(error).partition("\n")[0]) from None
        except (LookupError, AttributeError, TypeError):  # PyYAML's answer to `!!bool maybe`
            raise ValueError("a value does not fit its tag (!!name)") from None
        _check_depth(value)
        return value


def validated(model: type[Model], data: object, name: str | Path) -> Model:
    """Make a model from parsed data, or name each field that is wrong."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise Invalid(f"{name}: {explain(error)}.") from None


@contextmanager
def _explaining(name: str | Path, language: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise Invalid(f"{name} is not valid {language}: {_TOO_DEEP}.") from None
    except (ValueError, OverflowError) as error:
        raise Invalid(f"{name} is not valid {language}: {error}.") from None


def _check_depth(value: object) -> None:
    """Refuse what the parser could build, but code that recurses could not walk."""
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [inner for outer in level for inner in _values_in(outer)]
    if any(isinstance(each, dict | list) for each in level):
        raise ValueError(_TOO_DEEP)


def _values_in(value: object) -> list[object]:
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple) else []


def _check_yaml_events(text: str, *, aliases: bool) -> None:
    """Refuse, before anything is built, deep nesting and a few aliases that stand for gigabytes."""
    import yaml

    size = 0.0  # in characters, with every alias written out
    anchored: dict[str | None, float] = {}
    unclosed: list[tuple[str | None, float]] = []
    for event in yaml.parse(text, yaml.SafeLoader):
        match event:
            case yaml.ScalarEvent():
                anchored[event.anchor] = len(event.value) + 1
                size += len(event.value) + 1
            case yaml.CollectionStartEvent():
                anchored[event.anchor] = math.inf  # an alias inside its own anchor never ends
                unclosed.append((event.anchor, size))
                size += 1
                if len(unclosed) > MAX_DEPTH:
                    raise ValueError(_TOO_DEEP)
            case yaml.CollectionEndEvent():
                anchor, size_before = unclosed.pop()
                anchored[anchor] = size - size_before
            case yaml.AliasEvent() if not aliases:
                raise ValueError(
                    "it has an alias (*name). Write the value out, or quote text that starts with *"
                )
            case yaml.AliasEvent():
                size += anchored.get(event.anchor, 0)
                if size > len(text) + MAX_BYTES:
                    raise ValueError("its aliases (*name) repeat too much. Write the values out")
