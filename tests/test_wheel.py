"""The wheel, installed with no extras in an environment that knows nothing of the checkout."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution, distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from uv import find_uv_bin

from tests.cast import ADD, CODER, cast
from tests.firm import TOKEN, Firm, announced, evidence
from tests.model_server import ModelServer
from tests.needs import need
from tests.web.browsing import build

REPOSITORY = Path(__file__).parents[1]
PACKAGE = REPOSITORY / "src" / "glassfirm"
SUITE = "import unittest\nclass Old(unittest.TestCase):\n    def test_it(self): pass\n"


def files(folder):
    found = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in found if path.is_file()}


def wheel(folder):
    """Made from an sdist, as for a release.

    The sdist comes from a copy without `web/`, so the page goes in as it is, and is not built anew.
    """
    shutil.copytree(
        PACKAGE, folder / "src" / "glassfirm", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("pyproject.toml", "hatch_build.py", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, folder)
    uv("build", "--no-build-isolation", "--python", sys.executable, cwd=folder)
    return next(folder.glob("dist/*.whl"))


def uv(*arguments, cwd=None):
    subprocess.run([find_uv_bin(), *arguments, "--offline", "--no-cache"], cwd=cwd, check=True)


def required(package, extras=()):
    """What a distribution itself asks for on this machine, with these extras."""
    for each in map(Requirement, package.requires or ()):
        if not each.marker or any(each.marker.evaluate({"extra": x}) for x in ("", *extras)):
            yield each


def link_dependencies(site):
    """In place of a download: what the wheel declares and no more, from the tests' environment."""
    [glassfirm] = distributions(path=[str(site)])
    waiting, seen = list(required(glassfirm)), set()
    while waiting:
        requirement = waiting.pop()
        if requirement in seen:
            continue
        seen.add(requirement)
        package = distribution(requirement.name)
        waiting += required(package, requirement.extras)
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(package.locate_file(name))


@pytest.fixture
def installed(tmp_path):
    """The environment's `glassfirm` program, and its package's folder."""
    need("npm")
    build()
    prefix = tmp_path / "venv"
    venv.create(prefix, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
    uv("pip", "install", "--no-deps", "--python", prefix, wheel(tmp_path / "source"))
    shutil.rmtree(tmp_path / "source")
    link_dependencies(site)
    return prefix / "bin" / "glassfirm", site / "glassfirm"


def test_it_has_every_file_runs_a_goal_and_serves_the_page(installed, tmp_path):
    program, package = installed
    assert files(package) == files(PACKAGE)

    with ModelServer(cast()) as model:
        firm = Firm(tmp_path, model)
        firm.env.pop("PYTHONPATH", None)
        with firm.log.open("w") as log:
            options = {"env": firm.env, "cwd": tmp_path, "stdout": subprocess.PIPE, "stderr": log}
            firm.process = subprocess.Popen([program, "serve", "--port", "0"], text=True, **options)
        firm.url = announced(firm.process, r"http://[\d.:]+", firm.log)
        firm.http = firm.client(TOKEN)
        try:
            goal = firm.goal(
                graph=CODER, files={"test_old.py": SUITE}, guards=["python3 -m unittest"]
            )
            assert evidence(goal.rests("completed")) == ["checked", "checked"]
            assert (goal.folder / "add.py").read_text() == ADD
            # Only the hook that goes into the sandbox can tell a test by its name.
            tests = [test["id"] for ran in goal.data("check.ran") for test in ran["tests"] or ()]
            assert set(tests) == {"test_old.Old.test_it"}
            assert "Adds two numbers" in firm.get(f"{goal.path}/report")

            page = firm.get(f"{firm.url}/")
            assets = re.findall(r'"(/assets/[^"]+)"', page)
            assert {Path(asset).suffix for asset in assets} >= {".js", ".css"}
            for asset in assets:
                served = firm.http.get(firm.url + asset).content
                assert served == (package / "api" / "page" / asset[1:]).read_bytes()
        finally:
            firm.kill()
    assert "Traceback" not in firm.log.read_text(), firm.log.read_text()
