"""The sandbox as it is set up for one person's folder."""

import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from types import MappingProxyType

from glassfirm.errors import Invalid
from glassfirm.workspace import confined, lending, programs
from glassfirm.workspace.browser import USAGE, browser_problem, find_browser
from glassfirm.workspace.consent import Consent, Need, unasked
from glassfirm.workspace.environments import import_roots, is_venv
from glassfirm.workspace.lending import Annex, Loan
from glassfirm.workspace.locks import in_thread, key, locked
from glassfirm.workspace.names import native, portable
from glassfirm.workspace.programs import missing_program
from glassfirm.workspace.project import FILE_NAME, Project
from glassfirm.workspace.sandbox import Grant, Ran, Sandbox
from glassfirm.workspace.sandbox.toolchains import interpreter_of, within
from glassfirm.workspace.setups import Setup, Setups

__all__ = ["Bench", "Ran", "missing_program"]

SETUP_SECONDS = 1800.0
# Where package managers put what a setup fetches, under its home folder.
_FETCHED = (
    *(".local/bin", ".local/share/uv", ".cargo/registry", ".cargo/git"),
    *(".cargo/bin", "go/pkg/mod", "go/bin", ".m2/repository", ".gem", ".cache/ms-playwright"),
    ".cache/node/corepack",
)
# Only an environment in the project's folder can be pointed at each copy's code.
_IN_THE_PROJECT = dict.fromkeys(
    ("PIP_REQUIRE_VIRTUALENV", "POETRY_VIRTUALENVS_IN_PROJECT", "PIPENV_VENV_IN_PROJECT"), "1"
)


@dataclass(frozen=True)
class RegistryGrant(Grant):
    """A grant with which the package registries can be reached."""

    refused: list[str] = field(default_factory=list)
    """The other hosts that the command has tried to reach."""


class Bench:
    """Takes for granted that the person has agreed to `project.outside(folder)`."""

    def __init__(self, sandbox: Sandbox, project: Project, folder: Path, cache: Path) -> None:
        self.sandbox, self.project = sandbox, project
        self.folder, self._cache = folder.resolve(), cache.resolve()
        self._setups = Setups(
            project,
            self.folder,
            self._cache / "setups" / key(portable(self.folder)),
            sandbox.hidden,
            self._run_setup,
        )
        self._survey = programs.Survey()

    async def run(
        self,
        command: str,
        copy: Path,
        *,
        checks: Path | None = None,
        screenshots: Path | None = None,
        network: bool = False,
        timeout: float = 120.0,
        read_only: Mapping[str, Path] = MappingProxyType({}),
        consent: Consent = unasked,
    ) -> Ran:
        """Run a command in the root of `copy`, after the project's setup if that is due."""
        readable = {**read_only, **({"CHECKS": checks} if checks else {})}
        writable = {"SCREENSHOTS": screenshots} if screenshots else {}
        grant = await self.grant(copy, network, readable, writable, consent)
        if isinstance(grant, Ran):
            return grant
        return await self.sandbox.run(command, grant, timeout, self.secrets)

    async def grant(
        self,
        copy: Path,
        network: bool,
        readable: Mapping[str, Path],
        writable: Mapping[str, Path],
        consent: Consent = unasked,
    ) -> Grant | Ran:
        """What a command in `copy` gets, with these folders by variable; or the failed setup."""
        copy = copy.resolve()
        setup = await self._setups.for_copy(copy) if self.project.setup else None
        if isinstance(setup, Ran):
            return setup
        return await self._grant(copy, setup, network, readable, writable)

    async def install(self, copy: Path, consent: Consent = unasked) -> Ran | None:
        """Make sure that the copy's dependencies are installed. Returns the failure, if any."""
        setup = await self._setups.for_copy(copy.resolve()) if self.project.setup else None
        return setup if isinstance(setup, Ran) else None

    async def may_install(self, consent: Consent) -> bool:
        """Whether the package registries may be reached."""
        return await consent(Need("Install packages", "From your package registries only."))

    @asynccontextmanager
    async def registries(self, grant: Grant, consent: Consent) -> AsyncIterator[RegistryGrant]:
        """The same grant, with the package registries in reach if that is allowed."""
        yield RegistryGrant(**{f.name: getattr(grant, f.name) for f in fields(Grant)})

    def has_manifest(self, copy: Path) -> bool:
        names = ("package.json", "pyproject.toml", "requirements.txt")
        return any((copy / name).exists() for name in names)

    def about(self, copy: Path) -> str:
        """For agents' briefs: the manifests, what installs them, and the named services."""
        return ""

    def hint(self, ran: Ran) -> str | None:
        """A line to add to a failed command's output, if the way on is known."""
        return None

    @property
    def secrets(self) -> list[str]:
        """The values of the variables that the project asks for."""
        return list(self._variables().values())

    async def programs(self) -> str:
        """One line for prompts: the common programs that really run here, with their versions."""
        installed = await in_thread(lending.installed, self.folder)
        own = installed or self.project.setup or self.project.mounts
        survey = self._survey if own else programs.shared_survey(self.sandbox)
        summary = await survey.summary(self.sandbox.toolchains.path, self._run_survey)
        return summary if await browser_problem(self.sandbox) else f"{summary}. {USAGE}"

    async def _run_survey(self) -> Ran:
        setup = await self._setups.for_copy(self.folder) if self.project.setup else None
        self._cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._cache) as empty:
            ready = setup if isinstance(setup, Setup) else None
            grant = await self._grant(Path(empty), ready, False, {}, {})
            return await self.sandbox.run(programs.SURVEY, grant, timeout=20)

    async def _run_setup(self, command: str, setup: Setup) -> Ran:
        def prepare() -> Grant:
            mounts, loans = self._mounts()
            annex = Annex(setup.root, setup.tree)
            annex.lend(loans, setup.tree)
            path = self._path(setup.tree, setup.home, [".venv"])
            return Grant(
                setup.tree,
                setup.home,
                readable=[*mounts, annex.lent, self._aliases()],
                env={**self._variables(), **_IN_THE_PROJECT, "PATH": path},
                network=self.project.setup_network,
            )

        grant = await in_thread(prepare)
        return await self.sandbox.run(command, grant, SETUP_SECONDS, self.secrets)

    async def _grant(
        self,
        copy: Path,
        setup: Setup | None,
        network: bool,
        readable: Mapping[str, Path],
        writable: Mapping[str, Path],
    ) -> Grant:
        annex = Annex(self._cache / "copies" / key(portable(copy)), copy)

        def prepare() -> Grant:
            annex.open()
            shown, loans = self._loans(setup)
            caches = annex.lend(loans, copy)
            if setup:
                fetched = [name for name in _FETCHED if confined.status(setup.home, name)]
                annex.lend([Loan(n, setup.home / n, setup.tree) for n in fetched], annex.home)
            for folder in writable.values():
                folder.mkdir(parents=True, exist_ok=True)
            venvs = [loan.name for loan in loans if is_venv(loan.source)]
            venvs.sort(key=lambda name: (name.count("/"), name != ".venv"))
            env = {name: str(path.resolve()) for name, path in {**readable, **writable}.items()}
            browser = find_browser(self.sandbox)
            first = browser.install(self._cache)
            usual = self._path(copy, annex.home, venvs[:1] or [".venv"])
            env["PATH"] = f"{first}{os.pathsep}{usual}"
            if venvs:
                env |= {"VIRTUAL_ENV": str(copy / native(venvs[0])), "UV_NO_SYNC": "1"}
            elif self._editable:
                env["PYTHONPATH"] = os.pathsep.join(str(copy / inner) for inner in self._editable)
            if not network:
                # Otherwise they retry for a minute or more before they say what is missing.
                env |= {"npm_config_offline": "true", "PIP_RETRIES": "0", "UV_OFFLINE": "1"}
            return Grant(
                copy,
                annex.home,
                writable=[*caches, *(path.resolve() for path in writable.values())],
                readable=[
                    *(*shown, annex.lent, self._aliases(), first, *browser.readable),
                    *(path.resolve() for path in readable.values()),
                ],
                env=self._variables() | env,
                network=network,
            )

        async with locked(self._cache / "copies" / f"{annex.root.name[:2]}.lock"):
            try:
                return await in_thread(prepare)
            except OSError as error:
                raise Invalid(f"The copy {copy} could not be prepared: {error}.") from None

    def _loans(self, setup: Setup | None) -> tuple[list[Path], list[Loan]]:
        """The paths to make readable, and what to link into the copy."""
        shown, mounted = self._mounts()
        loans = {}
        for name in lending.installed(self.folder):
            source = (self.folder / native(name)).resolve()
            # A cloned repository can bring a link of this name that leads anywhere.
            if source == self.folder / native(name) and self._may_show(source):
                loans[name] = Loan(name, source, self.folder)
                shown.append(source)
        loans |= {loan.name: loan for loan in mounted}
        for loan in loans.values():
            if is_venv(loan.source):
                shown += (p for p in interpreter_of(loan.source) if self._may_show(p.resolve()))
        if setup:
            shown += [setup.tree, setup.home, setup.root / confined.LENT]
            for name in setup.made:
                source = setup.tree / native(name)
                loans[name] = Loan(name, source, setup.tree, copied=name in setup.ignored)
        return shown, list(loans.values())

    def _mounts(self) -> tuple[list[Path], list[Loan]]:
        shown, loans = [], []
        for mount in self.project.mounted(self.folder):
            real = Path(os.path.realpath(mount))
            said = f"{self.folder / FILE_NAME}: mounts: {mount}"
            if not real.exists():
                raise Invalid(f"{said} does not exist. Create it, or take it off the list.")
            if not self._may_show(real):
                raise Invalid(f"{said} is Glassfirm's own data. Take it off the list.")
            if real == Path("/") or within(real, map(Path, ("/proc", "/dev", "/run"))):
                raise Invalid(f"{said} would open the sandbox. Name the folders that are needed.")
            shown.append(mount)
            if mount.is_relative_to(self.folder) and mount != self.folder:
                loans.append(Loan(portable(mount.relative_to(self.folder)), real, self.folder))
        return shown, loans

    def _may_show(self, path: Path) -> bool:
        """A path that holds a hidden one may be shown: the sandbox still hides that part."""
        return all(
            not path.is_relative_to(hidden)
            or (hidden in self.folder.parents and path.is_relative_to(self.folder))
            for hidden in (*self.sandbox.hidden, self._cache)
        )

    @cached_property
    def _editable(self) -> list[Path]:
        return import_roots(self.sandbox.toolchains.readable, self.folder)

    def _variables(self) -> dict[str, str]:
        return {name: os.environ[name] for name in self.project.env if name in os.environ}

    def _path(self, copy: Path, home: Path, venvs: Sequence[str]) -> str:
        own = [*(copy / native(venv) / "bin" for venv in venvs), copy / "node_modules" / ".bin"]
        last = [home / ".local" / "bin", home / "go" / "bin", self._aliases()]
        return os.pathsep.join(map(str, [*own, *self.sandbox.toolchains.path, *last]))

    def _aliases(self) -> Path:
        """A folder for the end of PATH, so that both `python` and `python3` work."""
        path = os.pathsep.join(map(str, self.sandbox.toolchains.path))
        real, alias = ("python3", "python")
        if not shutil.which(real, path=path):
            real, alias = alias, real
        folder = self._cache / "aliases" / real
        if not (folder / alias).exists() and shutil.which(real, path=path):
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
                draft.write(f'#!/bin/sh\nexec {real} "$@"\n'.encode())
            os.chmod(draft.name, 0o755)
            os.replace(draft.name, folder / alias)
        return folder
