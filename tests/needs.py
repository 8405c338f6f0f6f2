"""System packages that some tests need."""

import os
import shutil
from glob import glob

import pytest

PACKAGES = {"bwrap": "bubblewrap", "chromium": "chromium", "initdb": "postgresql"}
_OFF_THE_PATH = sorted(glob("/usr/lib/postgresql/*/bin"), reverse=True)
"""Where Debian keeps the programs of a PostgreSQL server."""


def need(program):
    """The program's path. Without it the test is skipped, except in CI, where it fails."""
    if path := shutil.which(program) or shutil.which(program, path=os.pathsep.join(_OFF_THE_PATH)):
        return path
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    return give_up(f"needs the system package {PACKAGES.get(program, program)}")
