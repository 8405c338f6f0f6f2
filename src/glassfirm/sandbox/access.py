"""Building the grant of a command: what is lent to its copy, what it may read, and its PATH."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from glassfirm.base.errors import Invalid
from glassfirm.base.file_names import native, portable
from glassfirm.base.ids import key
from glassfirm.base.locks import in_thread, locked
from glassfirm.sandbox import Sandbox, SandboxAccess
from glassfirm.sandbox.browser import find_browser
from glassfirm.sandbox.dependencies.provisions import OFFLINE, Provisions, write_offline_settings
from glassfirm.sandbox.dependencies.resolution import Resolution
from glassfirm.sandbox.environments import import_roots, is_venv
from glassfirm.sandbox.mounts import Annex, Mount
from glassfirm.sandbox.project import FILE_NAME, Project
from glassfirm.sandbox.setups import Setup
from glassfirm.sandbox.toolchains import interpreter_of, within
from glassfirm.workspace import confined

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
class Grants:
    sandbox: Sandbox
    project: Project
    folder: Path
    cache: Path
    variables: Mapping[str, str]

    def annex(self, copy: Path) -> Annex:
        return Annex(self.cache / "copies" / key(portable(copy)), copy)

    async def for_copy(
        self,
        resolution: Resolution,
        setup: Setup | None,
        readable: Mapping[str, Path],
        writable: Mapping[str, Path],
    ) -> SandboxAccess:
        """Without the network. `readable` and `writable` are further folders, by variable."""
        annex = self.annex(resolution.listing.root)
        async with locked(self.cache / "copies" / f"{annex.root.name[:2]}.lock"):
            try:
                access = await in_thread(self._lend, annex, resolution, setup)
                for folder in writable.values():
                    folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise Invalid(f"The copy {annex.copy} could not be prepared: {error}.") from None
        places = {name: str(path.resolve()) for name, path in {**readable, **writable}.items()}
        return replace(
            access,
            writable=[*access.writable, *(path.resolve() for path in writable.values())],
            readable=[*access.readable, *(path.resolve() for path in readable.values())],
            env={**access.env, **places},
        )

    def for_setup(self, setup: Setup) -> SandboxAccess:
        path = _joined(self._path(setup.tree, setup.home, ".venv"))
        env = {**self.variables, **_IN_THE_PROJECT, "PATH": path}
        return self.with_mounts(
            SandboxAccess(setup.tree, setup.home, readable=[self._aliases()], env=env)
        )

    def with_mounts(self, access: SandboxAccess) -> SandboxAccess:
        """For a setup or an install, whose tree lies in a folder of its own."""
        mounts, lent = self._mounts()
        annex = Annex(access.cwd.parent, access.cwd)
        annex.lend(lent, access.cwd)
        return replace(access, readable=[*access.readable, *mounts, annex.lent])

    def may_show(self, path: Path) -> bool:
        """A path that holds a hidden one may be shown: the sandbox still hides that part."""
        return all(
            not path.is_relative_to(hidden)
            or (hidden in self.folder.parents and path.is_relative_to(self.folder))
            for hidden in (*self.sandbox.hidden, self.cache)
        )

    def _lend(self, annex: Annex, resolution: Resolution, setup: Setup | None) -> SandboxAccess:
        copy, system = annex.copy, self.sandbox.toolchains.path
        annex.open()
        given = self._provisions(annex, resolution, setup)
        lent = list(given.lent.values())
        annex.take_back(lent, resolution.listing.environments)
        caches = annex.lend(lent, copy)
        annex.lend(given.in_home, annex.home)
        write_offline_settings(resolution, annex.home, system, self.cache / "downloads")

        venvs, browser = given.venvs(), find_browser(self.sandbox)
        first = [browser.install(self.cache), given.launchers(annex, system)]
        usual = self._path(copy, annex.home, venvs[0] if venvs else ".venv", given.path)
        env = {**OFFLINE, **given.env, "PATH": _joined([*first, *usual])}
        imports = given.imports
        if venvs:
            env |= {"VIRTUAL_ENV": str(copy / native(venvs[0])), "UV_NO_SYNC": "1"}
        else:
            imports = [*(copy / inner for inner in self._editable), *imports]
        if imports:
            env["PYTHONPATH"] = _joined(imports)
        return SandboxAccess(
            copy,
            annex.home,
            writable=caches,
            readable=[*given.readable, annex.lent, self._aliases(), first[0], *browser.readable],
            env={**self.variables, **env},
            ports=self.project.ports,
        )

    def _provisions(self, annex: Annex, resolution: Resolution, setup: Setup | None) -> Provisions:
        """The folder's environments, then the mounts, then what was installed for this copy."""
        shown, mounted = self._mounts()
        given = Provisions({}, readable=shown)
        for name in resolution.in_folder:
            source = (self.folder / native(name)).resolve()
            # A cloned repository can bring a link of this name that leads anywhere.
            if source == self.folder / native(name) and self.may_show(source):
                given.lent[name] = Mount(name, source, self.folder, replaces=not setup)
                shown.append(source)
        given.lent |= {mount.name: mount for mount in mounted}
        for mount in given.lent.values():
            if is_venv(mount.source):
                shown += (p for p in interpreter_of(mount.source) if self.may_show(p.resolve()))
        for each in resolution.sources:
            given.add(each, annex, self.folder, self.cache / "downloads")
        if setup:
            shown += [setup.tree, setup.home, setup.root / confined.LENT]
            for name in setup.made:
                source = setup.tree / native(name)
                given.lent[name] = Mount(name, source, setup.tree, copied=name in setup.ignored)
            fetched = [name for name in _FETCHED if confined.status(setup.home, name)]
            given.in_home += [Mount(name, setup.home / name, setup.tree) for name in fetched]
        return given

    def _mounts(self) -> tuple[list[Path], list[Mount]]:
        shown, lent = [], []
        for mount in self.project.mounted(self.folder):
            real = Path(os.path.realpath(mount))
            said = f"{self.folder / FILE_NAME}: mounts: {mount}"
            if not real.exists():
                raise Invalid(f"{said} does not exist. Create it, or take it off the list.")
            if not self.may_show(real):
                raise Invalid(f"{said} is Glassfirm's own data. Take it off the list.")
            if real == Path("/") or within(real, map(Path, ("/proc", "/dev", "/run"))):
                raise Invalid(f"{said} would open the sandbox. Name the folders that are needed.")
            shown.append(mount)
            if mount.is_relative_to(self.folder) and mount != self.folder:
                lent.append(Mount(portable(mount.relative_to(self.folder)), real, self.folder))
        return shown, lent

    @cached_property
    def _editable(self) -> list[Path]:
        return import_roots(self.sandbox.toolchains.readable, self.folder)

    def _path(self, copy: Path, home: Path, venv: str, more: Sequence[Path] = ()) -> list[Path]:
        own = [copy / native(venv) / "bin", copy / "node_modules" / ".bin"]
        last = [home / ".local" / "bin", home / "go" / "bin", self._aliases()]
        return [*own, *more, *self.sandbox.toolchains.path, *last]

    def _aliases(self) -> Path:
        """A folder for the end of PATH, so that both `python` and `python3` work."""
        path = os.pathsep.join(map(str, self.sandbox.toolchains.path))
        real, alias = ("python3", "python")
        if not shutil.which(real, path=path):
            real, alias = alias, real
        folder = self.cache / "aliases" / real
        if not (folder / alias).exists() and shutil.which(real, path=path):
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
                draft.write(f'#!/bin/sh\nexec {real} "$@"\n'.encode())
            os.chmod(draft.name, 0o755)
            os.replace(draft.name, folder / alias)
        return folder


def _joined(paths: Sequence[Path]) -> str:
    return os.pathsep.join(map(str, dict.fromkeys(paths)))
