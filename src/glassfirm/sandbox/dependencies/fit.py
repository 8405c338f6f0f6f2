"""Whether a copy's manifests differ from the folder's, and whether its environment still fits."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from packaging.specifiers import SpecifierSet

from glassfirm.base.file_names import native, parents
from glassfirm.base.ids import key
from glassfirm.sandbox.dependencies import poetry
from glassfirm.sandbox.dependencies.discovery import DEPTH
from glassfirm.sandbox.dependencies.distributions import Python
from glassfirm.sandbox.dependencies.listing import Listing, Unreadable, join, table
from glassfirm.sandbox.dependencies.manifest import Manifest
from glassfirm.sandbox.dependencies.node import OWN_SCRIPTS, Dependency, NodeManifest, read_package
from glassfirm.sandbox.dependencies.python import PythonManifest, name_of
from glassfirm.sandbox.dependencies.python import read as read_python
from glassfirm.workspace import confined

_UNRELATED_TOOLS = ("pytest", "ruff", "mypy", "black", "isort", "coverage", "pyright", "pylint")
_DECLARING = ("dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions")
_UNRELATED_FIELDS = ("description", "keywords", "jest", "eslintConfig", "prettier")


def fingerprint(manifest: Manifest, listing: Listing) -> str:
    """Stands for all that decides what is installed. A new test script does not change it."""
    names = sorted({*manifest.names, *manifest.inputs})
    return key([(name, hashlib.sha256(_essence(listing, name)).digest()) for name in names])


def _essence(listing: Listing, name: str) -> bytes:
    with suppress(Unreadable):
        folder, _, file = name.rpartition("/")
        if file == "package.json":
            package = read_package(listing, folder)
            package["scripts"] = [table(package, "scripts").get(each) for each in OWN_SCRIPTS]
            return ascii([i for i in package.items() if i[0] not in _UNRELATED_FIELDS]).encode()
        if file == "pyproject.toml":
            pyproject = listing.toml(name)
            tools = table(pyproject, "tool").items()
            pyproject["tool"] = [tool for tool in tools if tool[0] not in _UNRELATED_TOOLS]
            return ascii(sorted(pyproject.items())).encode()
    return listing.read(name)


def modules_fit(manifest: NodeManifest, copy: Listing, folder: Listing) -> bool:
    """Whether the copy declares what the folder does, and the folder has all of it installed."""
    others = (name for name in manifest.inputs if not name.endswith("package.json"))
    if any(copy.read(name) != folder.read(name) for name in others):
        return False
    try:
        for place in (manifest.folder, *manifest.members):
            ours, theirs = read_package(copy, place), read_package(folder, place)
            if any(ours.get(field) != theirs.get(field) for field in _DECLARING):
                return False
    except Unreadable:
        return False
    return all(each.optional or _is_there(each, folder) for each in manifest.dependencies)


def _is_there(dependency: Dependency, folder: Listing) -> bool:
    for place in (dependency.folder, *reversed(parents(dependency.folder)), ""):
        installed = join(place, f"node_modules/{dependency.name}")
        if os.path.exists(folder.root / native(installed)):
            with suppress(Unreadable):
                version = str(read_package(folder, installed).get("version"))
                return _is_in_range(version, dependency.version)
            return True
    return False


def _is_in_range(version: str, wanted: str) -> bool:
    """An upgrade may have been delivered or pulled, and not installed. Rare ranges are trusted."""
    if not re.fullmatch(r"[~^]?\d+\.\d+\.\d+ \d+\.\d+\.\d+", f"{wanted} {version}", re.ASCII):
        return True
    return version in SpecifierSet(poetry.specifier(wanted))  # Poetry took `^` and `~` from npm


def python_fits(
    manifest: PythonManifest, python: Python, copy: Listing, folder: Listing, *, is_venv: bool
) -> bool:
    """Whether everything that is declared is installed, in a version that is allowed.

    It must not hide a package that the work leaves undeclared. So nothing may have been taken out
    of the manifest, nor added to it where `python` is the system's, which holds much else.
    """
    locks = (name for name in manifest.inputs if name.endswith(".lock"))
    declared = [*manifest.main, *manifest.development]
    if (
        not has_version_files(manifest, copy, folder.root)
        or any(copy.read(name) != folder.read(name) for name in locks)
        or not python.meets(declared)
    ):
        return False
    if fingerprint(manifest, copy) == fingerprint(manifest, folder):
        built = any(package.name in python.installed for package in manifest.own)
        return built or bool(declared) or not manifest.dynamic
    before, now = _declared_in(folder.root, manifest.folder), set(manifest.packages)
    return not manifest.dynamic and (before <= now if is_venv else before == now)


def _declared_in(root: Path, folder: str) -> set[str]:
    listing = Listing(root, DEPTH + 1)
    with suppress(Unreadable):
        if folder in listing.folders and (manifest := read_python(listing, folder)):
            return set(manifest.packages)
    return set()


def venv_serves(manifest: PythonManifest, venv: Python, copy: Listing, folder: Listing) -> bool:
    """Whether the person works with this environment as it is, though it may lack some tools."""
    return (
        fingerprint(manifest, copy) == fingerprint(manifest, folder)
        and has_version_files(manifest, copy, folder.root)
        and venv.meets(line for line in manifest.main if name_of(line) and " --" not in line)
    )


def has_version_files(manifest: PythonManifest, copy: Listing, folder: Path) -> bool:
    return all(copy.has(file) or confined.status(folder, file) for file in manifest.version_files)
