"""Telling a manifest that only declares other packages from one that changes how tests run."""

import re
from pathlib import PurePosixPath

from glassfirm.acceptance.changes import Source
from glassfirm.base.config_files import decode, parse_json, parse_toml
from glassfirm.base.errors import Invalid

_DECLARES_PACKAGES = re.compile(
    r"(dev-|build-|optional-|dev|peer|optional)?[dD]ependencies|dependency-groups|version"
)
_GO_MODULE = re.compile(r"\s*((require\s+)?\S+ v\d\S*.*|require \(|\)|)\s*")
_FROM_THE_PROJECT = re.compile(r"(file|link|portal|workspace|npm):|\bpath\s*=|=>|\"\.{1,2}/")
"""Such a package is the builder's own code, or another one in disguise, and could be a runner."""


def only_declares_packages(source: Source) -> bool:
    """Whether its changes are all to which packages it takes from a registry, or to its version."""
    if source.old is None or _FROM_THE_PROJECT.search(source.added_text):
        return False
    name = PurePosixPath(source.path).name
    if name not in ("package.json", "pyproject.toml", "Cargo.toml", "go.mod"):
        return False
    try:
        return _settings(name, source.old) == _settings(name, source.new)
    except Invalid:
        return False


def _settings(name: str, content: bytes) -> object:
    text = decode(content, name)
    if name == "go.mod":
        return [line for line in text.splitlines() if not _GO_MODULE.fullmatch(line)]
    parse = parse_json if name == "package.json" else parse_toml
    return _without_packages(parse(text, name))


def _without_packages(value: object) -> object:
    if not isinstance(value, dict):
        return value
    kept = {
        k: _without_packages(v) for k, v in value.items() if not _DECLARES_PACKAGES.fullmatch(k)
    }
    return {key: inner for key, inner in kept.items() if inner != {}}
