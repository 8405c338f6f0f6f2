"""Which manifests a project has, what they declare, and whether an environment fits them."""

import json

import pytest

from glassfirm.sandbox import Ran
from glassfirm.sandbox.dependencies import failures, fit, mirrors
from glassfirm.sandbox.dependencies.discovery import find_manifests
from glassfirm.sandbox.dependencies.distributions import Python
from glassfirm.sandbox.dependencies.listing import Listing
from glassfirm.sandbox.project import Project
from glassfirm.sandbox.project_sandbox import ProjectSandbox
from tests.workspace.folders import put

PYPROJECT = """
[project]
name = "App"
dependencies = ["httpx[http2]>=0.27", "app[cli]"]
[project.optional-dependencies]
cli = ["Typer"]
test = ["pytest"]
gpu = ["torch"]
[dependency-groups]
dev = ["ruff", {include-group = "checks"}]
checks = ["mypy"]
docs = ["sphinx"]
"""
POETRY = """
[tool.poetry.dependencies]
python = "^3.11"
a = "^0.2.3"
b = {version = "~1.2", extras = ["x"]}
c = {version = "*", optional = true}
[tool.poetry.group.dev.dependencies]
d = "2.0"
"""
REQUIREMENTS = {
    "requirements.txt": "-r more.txt\n-c pins.txt\na==1 \\\n  --hash=sha256:0  # why\n--pre\n",
    "more.txt": "b\n-r requirements.txt",
    "pins.txt": "pinned==1",
    "requirements-dev.txt": "c",
    "requirements-docs.txt": "sphinx",
}
WORKSPACE = {
    "package.json": '{"devDependencies": {"a": "1"}}',
    "pnpm-workspace.yaml": "packages: ['apps/*', '!apps/old']",
    "apps/web/package.json": '{"name": "web", "dependencies": {"b": "1", "lib": "workspace:*"}}',
    "apps/lib/package.json": '{"name": "lib"}',
}
CRATES = {
    "Cargo.toml": '[dependencies]\na = "1"\nown = {path = "own"}',
    "own/Cargo.toml": "[target.'cfg(unix)'.dev-dependencies]\nb = '1'",
}
GO = "module m\nrequire (\n\tx.org/a v1.0.0 // indirect\n\tx.org/b v1.0.0\n)\nreplace x.org/b => .."
ANY_A = '{"dependencies": {"a": "1"}}'


def found(folder, files):
    put(folder, files)
    return find_manifests(Listing(folder))


@pytest.mark.parametrize(
    ("files", "manager", "packages"),
    [
        ({"pyproject.toml": PYPROJECT}, "pip", "httpx typer ruff mypy pytest"),
        ({"pyproject.toml": PYPROJECT, "uv.lock": ""}, "uv", "httpx typer ruff mypy pytest"),
        ({"pyproject.toml": POETRY}, "poetry", "a b d"),
        ({"pyproject.toml": POETRY, "requirements-gpu.txt": "e"}, "poetry", "a b d"),
        ({"requirements-gpu.txt": "e"}, "pip", "e"),
        (REQUIREMENTS, "pip", "b a c"),
        ({"requirements/base.txt": "a", "requirements/gpu.txt": "b"}, "pip", "a"),
        ({"requirements.txt": "\ufeffa\r\n\r\nb\r\n"}, "pip", "a b"),
        ({"setup.py": "setup(name='x', install_requires=['a'])"}, "pip", "a"),
        ({"setup.cfg": "[options]\ninstall_requires =\n  a\n  b>1"}, "pip", "a b"),
        ({"package.json": f"\ufeff{ANY_A}"}, "npm", "a"),
        ({"package.json": ANY_A, "yarn.lock": ""}, "yarn", "a"),
        (WORKSPACE, "pnpm", "a b"),
        (CRATES, "cargo", "a b"),
        ({"go.mod": GO}, "go", "x.org/a@v1.0.0"),
        (
            {"pom.xml": "<project><module>a</module></project>", "a/pom.xml": "<a/>"},
            "mvn",
            "",
        ),
    ],
)
def test_what_a_project_declares(folder, files, manager, packages):
    [manifest] = found(folder, files)
    assert (manifest.manager, " ".join(manifest.packages)) == (manager, packages)
    assert manifest.steps


def test_poetrys_constraints(folder):
    [manifest] = found(folder, {"pyproject.toml": POETRY})
    assert manifest.main == ("a[]>=0.2.3,==0.2.*", "b[x]>=1.2,==1.2.*")
    assert manifest.development == ("d[]==2.0",)


def test_only_the_projects_own_manifests_count(folder):
    others = ("tests/fixtures/a", "examples/b", "node_modules/c", ".github", "a/b/c/d/e")
    files = {f"{place}/package.json": ANY_A for place in ("web", *others)}
    files |= {"api/requirements.txt": "a", "setup.cfg": "[flake8]", "pyproject.toml": "[tool.ruff]"}
    assert [each.label for each in found(folder, files)] == [
        "api/requirements.txt",
        "web/package.json",
    ]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("package.json", "{,}", "is not valid JSON"),
        ("package.json", "[]", "must hold a JSON object"),
        ("pyproject.toml", "[project", "is not valid TOML"),
        ("pyproject.toml", "[project]\ndependencies = 'a'", "must be a list"),
        ("setup.py", "setup(", "is not valid Python"),
        ("pom.xml", "<project>", "is not valid XML"),
    ],
)
def test_an_unreadable_manifest_is_named_with_its_fault(folder, name, text, cause):
    [manifest] = found(folder, {f"part/{name}": text})
    assert manifest.problem.startswith(f"part/{name}") and cause in manifest.problem


def test_a_manifest_that_links_out_of_the_project_is_not_read(folder, home):
    put(home, {"secret": "hunter22"})
    [manifest] = found(folder, {"requirements.txt": home / "secret"})
    assert not manifest.packages


@pytest.mark.parametrize(
    ("theirs", "ours", "fits"),
    [
        ({"a": "^1.2.0"}, {"a": "^1.2.0"}, True),
        ({"a": "latest"}, {"a": "latest"}, True),
        ({"a": "^1.6.0"}, {"a": "^1.6.0"}, False),
        ({"a": "~1.2.0"}, {"a": "~1.2.0"}, False),
        ({"a": "^1.2.0", "b": "1"}, {"a": "^1.2.0", "b": "1"}, False),
        ({"a": "^1.2.0", "c": "1"}, {"c": "1"}, False),
    ],
)
def test_whether_the_folders_modules_fit(folder, copy, theirs, ours, fits):
    put(folder, {f"node_modules/{name}/package.json": '{"version": "1.5.0"}' for name in "ac"})
    put(folder, {"package.json": json.dumps({"dependencies": theirs})})
    [manifest] = found(copy, {"package.json": json.dumps({"dependencies": ours, "version": "2"})})
    assert fit.modules_fit(manifest, Listing(copy), Listing(folder)) == fits


@pytest.mark.parametrize(
    ("theirs", "ours", "as_venv", "as_system"),
    [
        ("a", "a", True, True),
        ("a", "A>=1.5", True, True),
        ("a", "a\nb; python_version < '3'", True, False),
        ("a", "a\nc", True, False),
        ("a\nc", "a", False, False),
        ("a>=2", "a>=2", False, False),
        ("a[more]", "a[more]", False, False),
    ],
)
def test_whether_a_python_fits(folder, copy, home, theirs, ours, as_venv, as_system):
    metadata = "Version: 1.5\nRequires-Dist: b; extra == 'more'\n"
    put(home, {f"{name}-1.5.dist-info/METADATA": metadata for name in "ac"})
    put(folder, {"requirements.txt": theirs})
    [manifest] = found(copy, {"requirements.txt": ours})
    given = manifest, Python("3.11.0", (home,)), Listing(copy), Listing(folder)
    assert [fit.python_fits(*given, is_venv=it) for it in (True, False)] == [as_venv, as_system]


def test_mavens_mirrors_are_carried_in_without_credentials(home):
    mirror = "<id>m</id><mirrorOf>*</mirrorOf><url>https://ada:hunter22@m.invalid/a?b&amp;c</url>"
    servers = "<servers><server><password>hunter22</password></server></servers>"
    settings = (
        f'<settings xmlns="x"><mirrors><mirror>{mirror}</mirror></mirrors>{servers}</settings>'
    )
    put(home, {".m2/settings.xml": settings})
    carried = mirrors.maven_settings(mirrors.maven_mirrors([]), None, False, None)
    assert mirror.replace("ada:hunter22@", "") in carried and "hunter22" not in carried


@pytest.mark.parametrize(
    ("output", "advice"),
    [
        ("bash: line 1: vitest: command not found", "To get vitest, declare it"),
        ("ModuleNotFoundError: No module named 'httpx'", "If httpx is a third-party package"),
        ("npm error code ENOTCACHED", "not installed by hand"),
        ("Error: Cannot find module './own.js'", None),
        ("bash: line 1: gcc: command not found", None),
    ],
)
def test_a_command_that_lacks_a_package_is_told_how_to_get_it(output, advice):
    hint = failures.dependency_hint(Ran(127, output, 0))
    assert advice in hint if advice else hint is None


@pytest.mark.parametrize("back_end", ["nono"])
def test_briefs_name_the_manifests_and_the_services(sandbox, folder, data):
    put(folder, WORKSPACE)
    about = ProjectSandbox(sandbox, Project(services=["5432"]), folder, data / "cache").about(
        folder
    )
    assert "package.json (pnpm)" in about and "127.0.0.1:5432" in about
