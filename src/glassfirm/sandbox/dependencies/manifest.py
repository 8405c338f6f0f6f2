"""What one folder of a project declares, and the commands that install it."""

from dataclasses import dataclass
from typing import Literal

Ecosystem = Literal["python", "node", "cargo", "go", "maven"]


@dataclass(frozen=True)
class Step:
    command: str
    """It runs in the manifest's folder, on a throwaway copy of the project."""
    optional: bool = False
    """Whether the install stands if this fails."""
    provides: str | None = None
    """What an optional step is called, where a command that fails should be told of its failure."""


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """One install: a folder's manifests of one ecosystem, with those of its workspace."""

    ecosystem: Ecosystem
    manager: str
    folder: str
    names: tuple[str, ...]
    """The manifests, as people are told of them."""
    inputs: tuple[str, ...] = ()
    """The other files that decide what is installed: lock files, settings and patches."""
    members: tuple[str, ...] = ()
    """The folders of the workspace's other packages."""
    packages: tuple[str, ...] = ()
    """The names of the declared dependencies."""
    steps: tuple[Step, ...] = ()
    """Empty where there is nothing to install."""
    offline: bool = False
    """Whether the steps need no registry, as when packages only depend on each other."""
    problem: str | None = None
    """Why it cannot be read."""

    @property
    def label(self) -> str:
        return ", ".join(self.names)
