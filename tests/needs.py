"""System packages that some tests need."""

import os
import shutil

import pytest

PACKAGES = {"bwrap": "bubblewrap", "chromium": "chromium", "pg_config": "postgresql"}


def need(program):
    """The program's path. Without it the test is skipped, except in CI, where it fails."""
    if path := shutil.which(program):
        return path
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    return give_up(f"needs the system package {PACKAGES.get(program, program)}")
