"""Python's requirements files, and the requirements in setup.py and setup.cfg."""

import ast
import configparser
import re
from contextlib import suppress
from typing import Any

from glassfirm.sandbox.dependencies.listing import Listing, Unreadable, join

FOR_DEVELOPMENT = frozenset(
    {"dev", "develop", "development", "test", "tests", "testing", "lint", "typing", "types"}
)
"""The extras, groups and files that are installed besides the main dependencies."""
_MAIN = frozenset({"base", "common", "main", "core", "local"})
_FILE = r"(?:[\w.-]*[-_.])?requirements(?:[-_.][\w.-]*)?\.txt"
FILE = re.compile(_FILE, re.IGNORECASE)
_INCLUDE = re.compile(r"(?:-([rc])\s*|--(r)equirement[=\s]+|--(c)onstraint[=\s]+)(.+)")


def chosen_files(listing: Listing, folder: str, *, or_any: bool) -> list[str]:
    """The files for running and testing. If there is none, `or_any` takes another, as for a GPU."""
    names = sorted(filter(FILE.fullmatch, listing.folders[folder]))
    inner = listing.folders.get(join(folder, "requirements"), ())
    names += sorted(f"requirements/{name}" for name in inner if name.endswith(".txt"))

    def words(name: str) -> set[str]:
        return set(re.split(r"[-_./]", name.lower())) - {"requirements", "txt"}

    chosen = [name for name in names if words(name) <= FOR_DEVELOPMENT | _MAIN]
    if not any(words(name) <= _MAIN for name in chosen):
        chosen += [name for name in names if words(name) in ({"prod"}, {"production"})]
    if or_any and not chosen:
        chosen = [name for name in names if not words(name) & {"doc", "docs"}][:1]
    tests = listing.present(folder, ["tests/requirements.txt", "test/requirements.txt"])
    return [*(join(folder, name) for name in chosen), *tests]


def read_file(listing: Listing, name: str, seen: list[str]) -> list[str]:
    """What the file and those that it includes ask for. `seen` gets the name of each."""
    if name in seen:
        return []
    seen.append(name)
    found = []
    for line in listing.text(name).replace("\\\n", " ").splitlines():
        line = re.sub(r"(^|\s)#.*|\s--hash[=\s]\S+", "", line).strip()
        if include := _INCLUDE.fullmatch(line):
            other = join(name.rpartition("/")[0], include[4].strip("'\""))
            if not listing.has(other):
                found.append(line)  # an address or a mistake: pip will say which
            elif "c" in include.groups()[:3]:
                read_file(listing, other, seen)
            else:
                found += read_file(listing, other, seen)
        elif line and (not line.startswith("-") or line.startswith(("-e", "--editable"))):
            found.append(line)
    return found


def read_setup(listing: Listing, folder: str) -> dict[str, Any]:
    """setup.cfg and setup.py as a `[project]` table. What only running them tells is `dynamic`."""
    given = _setup_cfg(listing, join(folder, "setup.cfg"))
    dynamic = _setup_py(listing, join(folder, "setup.py"), given)
    extras = given.get("extras_require")
    entry_points = given.get("entry_points")
    scripts = _lines(entry_points.get("console_scripts")) if isinstance(entry_points, dict) else []
    main = _lines(given.get("install_requires"))
    if any(line.startswith("file:") for line in main):
        main, dynamic = [], True
    if not isinstance(extras, dict):
        extras = {}
    return {
        "name": given.get("name"),
        "version": given.get("version"),
        "dependencies": main,
        "optional-dependencies": {str(name): _lines(lines) for name, lines in extras.items()},
        "scripts": {line.partition("=")[0].strip(): line.partition("=")[2] for line in scripts},
        "dynamic": ["dependencies"] if dynamic else [],
    }


def _setup_cfg(listing: Listing, name: str) -> dict[str, Any]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(listing.text(name), name)
    except configparser.Error as error:
        raise Unreadable(f"{name} cannot be read: {error}") from None
    sections = {section: dict(parser[section]) for section in parser.sections()}
    return {
        **sections.get("metadata", {}),
        **sections.get("options", {}),
        "extras_require": sections.get("options.extras_require"),
        "entry_points": sections.get("options.entry_points"),
    }


def _setup_py(listing: Listing, name: str, given: dict[str, Any]) -> bool:
    """Adds the plain arguments of `setup()`. Returns whether it computes its requirements."""
    try:
        module = ast.parse(listing.text(name))
    except (SyntaxError, ValueError, RecursionError) as error:
        raise Unreadable(f"{name} is not valid Python: {error}.") from None
    dynamic = False
    for call in ast.walk(module):
        if not isinstance(call, ast.Call) or not ast.unparse(call.func).endswith("setup"):
            continue
        for argument in call.keywords:
            with suppress(ValueError, TypeError):
                given[argument.arg or "**"] = ast.literal_eval(argument.value)
                continue
            dynamic = dynamic or argument.arg in (None, "install_requires", "extras_require")
    return dynamic


def _lines(value: object) -> list[str]:
    parts = value if isinstance(value, list | tuple) else [value or ""]
    lines = (re.sub(r"(^|\s)#.*", "", line) for part in parts for line in str(part).splitlines())
    return [line.strip() for line in lines if line.strip()]
