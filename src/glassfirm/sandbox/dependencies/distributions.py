"""What is installed in a Python environment, read without running any of it."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import PathDistribution
from pathlib import Path
from weakref import WeakKeyDictionary

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from glassfirm.base.text import text_of
from glassfirm.sandbox import Sandbox
from glassfirm.sandbox.dependencies.configuration import ask
from glassfirm.sandbox.toolchains import within
from glassfirm.workspace import confined

_DESCRIBE = "import json, sys; print(json.dumps([sys.version.split()[0], sys.path]))"
_SYSTEM: WeakKeyDictionary[Sandbox, tuple[str, tuple[Path, ...]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Python:
    version: str
    sites: tuple[Path, ...]

    @classmethod
    async def of_system(cls, sandbox: Sandbox) -> "Python":
        """The `python3` that commands get where no environment is mounted."""
        if sandbox not in _SYSTEM:
            said = await ask(sandbox.toolchains.path, "python3", "-E", "-c", _DESCRIBE)
            version, path = "", []
            with suppress(ValueError):
                version, path = json.loads(said)
            sites = (Path(entry) for entry in path if entry.endswith("-packages"))
            shown = sandbox.toolchains.readable
            _SYSTEM[sandbox] = version, tuple(site for site in sites if within(site, shown))
        return cls(*_SYSTEM[sandbox])

    @classmethod
    def of_venv(cls, venv: Path, system: "Python") -> "Python":
        settings = ""
        with suppress(OSError):
            settings = text_of(confined.read(venv, "pyvenv.cfg", 100_000))
        version = re.search(r"^version(?:_info)? *= *(\d+\.\d+(?:\.\d+)?)", settings, re.M)
        shared = system.sites if "include-system-site-packages = true" in settings else ()
        return cls(version[1] if version else "", (*venv.glob("lib/*/site-packages"), *shared))

    @property
    def series(self) -> str:
        return ".".join(self.version.split(".")[:2])

    @cached_property
    def installed(self) -> dict[str, Path]:
        """Each distribution's folder of metadata, by name."""
        found: dict[str, Path] = {}
        for site in self.sites:
            for info in site.glob("*-info"):
                found.setdefault(canonicalize_name(info.stem.partition("-")[0]), info)
        return found

    def meets(self, requirements: Iterable[str]) -> bool:
        """A requirement that is a path or an address is met by its name, if it has one."""
        try:
            return all(
                requirement.name in self.installed and self._allows(requirement)
                for requirement in self._closure(requirements)
            )
        except (ValueError, TypeError, KeyError, OSError):
            return False

    def _allows(self, requirement: Requirement) -> bool:
        if not requirement.specifier:
            return True
        version = PathDistribution(self.installed[requirement.name]).version
        return requirement.specifier.contains(version, prereleases=True)

    def _closure(self, lines: Iterable[str]) -> Iterator[Requirement]:
        """The requirements that apply here, and those of their extras."""
        pending, seen = [(line, "") for line in lines], set()
        versions = {"python_version": self.series, "python_full_version": self.version}
        for line, extra in pending:
            requirement = Requirement(line)
            if requirement.marker and not requirement.marker.evaluate(versions | {"extra": extra}):
                continue
            requirement.name = name = canonicalize_name(requirement.name)
            yield requirement
            for inner in requirement.extras:
                if name in self.installed and (name, inner) not in seen:
                    seen.add((name, inner))
                    needs = PathDistribution(self.installed[name]).requires or ()
                    pending += ((need, inner) for need in needs)
