"""What a command is given so that it finds a copy's dependencies."""

import os
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from glassfirm.base.file_names import native
from glassfirm.base.ids import key
from glassfirm.sandbox.dependencies import launchers, mirrors
from glassfirm.sandbox.dependencies.installs import NODE_VARIABLES
from glassfirm.sandbox.dependencies.listing import join
from glassfirm.sandbox.dependencies.python import PythonManifest
from glassfirm.sandbox.dependencies.registries import write_setting
from glassfirm.sandbox.dependencies.resolution import DependencySource, Resolution
from glassfirm.sandbox.environments import is_venv
from glassfirm.sandbox.mounts import Mount, PrivateFolder
from glassfirm.workspace import confined

OFFLINE = {
    # Otherwise they retry for a minute or more before they say what is missing.
    "npm_config_offline": "true",
    "PIP_RETRIES": "0",
    "UV_OFFLINE": "1",
    "CARGO_NET_OFFLINE": "true",
    "GOPROXY": "off",
}


@dataclass
class Provisions:
    mounts: dict[str, Mount]
    """What is linked into the copy, by name."""
    in_home: list[Mount] = field(default_factory=list)
    readable: list[Path] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    path: list[Path] = field(default_factory=list)
    """Folders for PATH, after the environments and before the system's programs."""
    imports: list[Path] = field(default_factory=list)
    """Folders from which the system's Python imports."""

    def add(
        self, source: DependencySource, private: PrivateFolder, folder: Path, downloads: Path
    ) -> None:
        manifest, installed = source.manifest, source.installed
        if installed:
            self.readable.append(installed.root)
            self.path.append(installed.tools / "bin")
            # A mixture of the folder's modules and these would be neither install.
            for place in (manifest.folder, *manifest.members):
                if manifest.ecosystem == "node":
                    self.mounts.pop(join(place, "node_modules"), None)
                elif source.venv and source.venv.rpartition("/")[0] == place:
                    self._redirect(source.venv, join(place, ".venv"), source)
            for name in installed.products.made:
                made = installed.tree / native(name)
                replaces = made.name in (".venv", "node_modules")
                self.mounts[name] = Mount(name, made, installed.tree, replaces=replaces)
        if isinstance(manifest, PythonManifest):
            self._add_own_code(manifest, source, private, folder)
        elif manifest.ecosystem == "node":
            self.env |= NODE_VARIABLES
        elif installed:
            shared = downloads / manifest.ecosystem
            self.readable.append(shared)
            if manifest.ecosystem == "go":
                self.env["GOMODCACHE"] = str(shared)
            elif manifest.ecosystem == "cargo":
                self.in_home += [
                    Mount(f".cargo/{n}", shared / n, shared) for n in ("registry", "git")
                ]

    def _redirect(self, theirs: str, ours: str, source: DependencySource) -> None:
        """A check that says `venv/bin/pytest` gets the new install under that name too."""
        if source.installed and theirs != ours:
            tree = source.installed.tree
            self.mounts[theirs] = Mount(theirs, tree / native(ours), tree, replaces=True)

    def _add_own_code(
        self,
        manifest: PythonManifest,
        source: DependencySource,
        private: PrivateFolder,
        folder: Path,
    ) -> None:
        """Have the project's code imported from the copy, whether or not a build installed it."""
        venv = join(manifest.folder, ".venv") if source.installed else source.venv
        if venv not in self.mounts and manifest.manager != "pip":
            # `uv run` and `poetry run` would make an empty environment.
            self.env |= {"UV_NO_PROJECT": "1", "POETRY_VIRTUALENVS_CREATE": "0"}
        if not manifest.own:
            return
        stand_ins = write_files(private, launchers.own_packages(manifest.own))
        self.path.append(stand_ins / "bin")
        roots = (*(private.copy / native(p.root) for p in manifest.own), stand_ins / "site")
        if venv and venv in self.mounts:
            mount = self.mounts[venv]
            self.mounts[venv] = replace(mount, imports=(*mount.imports, *roots))
        else:
            self.imports += roots
        for name in manifest.version_files:
            about = confined.status(folder, name)
            if about and stat.S_ISREG(about.st_mode) and name not in self.mounts:
                self.mounts[name] = Mount(name, folder / native(name), folder)
                self.readable.append(folder / native(name))

    def venvs(self) -> list[str]:
        """The names of the mounted virtual environments, the topmost first."""
        names = [mount.name for mount in self.mounts.values() if is_venv(mount.source)]
        return sorted(names, key=lambda name: (name.count("/"), not name.endswith(".venv")))

    def launchers(self, private: PrivateFolder, path: Sequence[Path]) -> Path:
        """A folder for the start of PATH."""
        copy = private.copy
        modules = [copy / native(name) for name in self.mounts if name.endswith("node_modules")]
        links = {"modules": modules, "venvs": [copy / native(name) for name in self.venvs()]}
        files = launchers.package_managers(links, [*self.path, *path])
        venvs: dict[Path, Path] = {}
        for name in self.venvs():
            venvs.setdefault((copy / native(name)).parent, copy / native(name))
        if len(venvs) > 1:
            bins = (self.mounts[name].source / "bin" for name in self.venvs())
            programs = {
                p.name for folder in bins for p in folder.glob("*") if os.access(p, os.X_OK)
            }
            files = launchers.by_folder(venvs, sorted(programs)) | files
        return write_files(private, files) / "bin"


def write_files(private: PrivateFolder, files: Mapping[str, str]) -> Path:
    """A folder with these files, which commands can read and run."""
    folder = private.views / key(files)
    if not (folder / "complete").exists():
        for name, text in {**files, "complete": ""}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(os.fsencode(text))
            (folder / name).chmod(0o755)
    return folder


def write_offline_settings(
    resolution: Resolution, home: Path, path: Sequence[Path], downloads: Path
) -> None:
    """Cargo and Maven find what was downloaded only under the name of the mirror it came from."""
    if resolution.listing.holding("Cargo.toml"):
        for name, text in mirrors.cargo_mirrors().files.items():
            write_setting(home, name, text)
    if resolution.listing.holding("pom.xml"):
        fetched = any(s.installed and s.manifest.ecosystem == "maven" for s in resolution.sources)
        repository = downloads / "maven" if fetched else None
        settings = mirrors.maven_settings(mirrors.maven_mirrors(path), repository, True, None)
        write_setting(home, mirrors.MAVEN_FILE, settings)


def online(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if OFFLINE.get(name) != value}


def for_installing(env: Mapping[str, str], home: Path) -> dict[str, str]:
    """A command fetches into its own home folder, so that it cannot spoil the shared cache.

    pip may not install there, where only this copy's commands would find the package.
    """
    kept = {name: env[name] for name in env.keys() - {"GOMODCACHE", "UV_NO_PROJECT"}}
    return {"CARGO_HOME": str(home / mirrors.CARGO_ONLINE), "PIP_REQUIRE_VIRTUALENV": "1", **kept}
