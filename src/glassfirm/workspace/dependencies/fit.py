"""Whether a copy's manifests differ from the folder's, and whether its environment still fits."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from glassfirm.workspace import confined
from glassfirm.workspace.dependencies.distributions import Python
from glassfirm.workspace.dependencies.listing import Listing, Unreadable, join, table
from glassfirm.workspace.dependencies.manifest import Manifest
from glassfirm.workspace.dependencies.node import (
    OWN_SCRIPTS,
    Dependency,
    NodeManifest,
    read_package,
)
from glassfirm.workspace.dependencies.python import PythonManifest, name_of
from glassfirm.workspace.locks import key
from glassfirm.workspace.names import native, parents

_UNRELATED_TOOLS = ("pytest", "ruff", "mypy", "black", "isort", "coverage", "pyright", "pylint")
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
    """Whether each dependency is in the folder's `node_modules`, installed as it is declared."""
    others = (name for name in manifest.inputs if not name.endswith("package.json"))
    if any(copy.read(name) != folder.read(name) for name in others):
        return False
    try:
        places = (manifest.folder, *manifest.members)
        theirs = {place: read_package(folder, place) for place in places}
        ours = read_package(copy, manifest.folder)
    except Unreadable:
        return False
    if any(ours.get(n) != theirs[manifest.folder].get(n) for n in ("overrides", "resolutions")):
        return False

    def was_declared(dependency: Dependency) -> bool:
        kinds = ("dependencies", "devDependencies", "optionalDependencies")
        versions = (table(theirs[dependency.folder], kind).get(dependency.name) for kind in kinds)
        return dependency.version in versions

    return all(
        was_declared(dependency) and (dependency.optional or _is_there(dependency, folder))
        for dependency in manifest.dependencies
    )


def _is_there(dependency: Dependency, folder: Listing) -> bool:
    """The major version is compared too, as a delivered upgrade may not have been installed."""
    for place in (dependency.folder, *reversed(parents(dependency.folder)), ""):
        installed = join(place, f"node_modules/{dependency.name}")
        if os.path.exists(folder.root / native(installed)):
            wanted = re.fullmatch(r"[~^]?(\d+\.)\d[\w.-]*", dependency.version)
            with suppress(Unreadable):
                version = read_package(folder, installed).get("version")
                return not (wanted and version) or str(version).startswith(wanted[1])
            return True
    return False


def python_fits(manifest: PythonManifest, python: Python, copy: Listing, folder: Listing) -> bool:
    """Whether everything that is declared is installed, in a version that is allowed."""
    if not has_version_files(manifest, copy, folder.root):
        return False
    unchanged = fingerprint(manifest, copy) == fingerprint(manifest, folder)
    declared = [*manifest.main, *manifest.development]
    if manifest.dynamic:
        built = any(package.name in python.installed for package in manifest.own)
        if not (unchanged and (built or declared)):
            return False
    locks = (name for name in manifest.inputs if name.endswith(".lock"))
    return all(copy.read(name) == folder.read(name) for name in locks) and python.meets(declared)


def venv_serves(manifest: PythonManifest, venv: Python, copy: Listing, folder: Listing) -> bool:
    """Whether the person works with this environment as it is, though it may lack some tools."""
    return (
        fingerprint(manifest, copy) == fingerprint(manifest, folder)
        and has_version_files(manifest, copy, folder.root)
        and venv.meets((line for line in manifest.main if _has_a_name(line)), any_version=True)
    )


def has_version_files(manifest: PythonManifest, copy: Listing, folder: Path) -> bool:
    return all(copy.has(file) or confined.status(folder, file) for file in manifest.version_files)


def _has_a_name(line: str) -> bool:
    return name_of(line) is not None and " --" not in line
