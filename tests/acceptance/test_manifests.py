import pytest

from glassfirm.acceptance.changes import Source
from glassfirm.acceptance.manifests import only_declares_packages

NPM = '{"scripts": {"test": "jest"}}'
PYTHON = '[project]\nname = "a"\n'
GO = "module a\n\ngo 1.19\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "harmless"),
    [
        ("package.json", NPM, NPM[:-1] + ', "dependencies": {"ms": "^2"}}', True),
        ("web/package.json", NPM, "\ufeff" + NPM[:-1] + ',\r\n"version": "2.0.0"}', True),
        ("package.json", NPM, '{"scripts": {"test": "true"}, "dependencies": {"ms": "2"}}', False),
        ("package.json", NPM, NPM[:-1] + ', "devDependencies": {"jest": "file:fake"}}', False),
        ("package.json", NPM, "{", False),
        ("pyproject.toml", PYTHON, PYTHON + 'dependencies = ["attrs"]\n', True),
        ("pyproject.toml", PYTHON, PYTHON + '[tool.poetry.group.a.dependencies]\nb = "1"\n', True),
        ("pyproject.toml", PYTHON, PYTHON + '[tool.pytest.ini_options]\naddopts = "-k a"\n', False),
        ("Cargo.toml", "[package]\n", '[package]\n[dependencies]\nitoa = "1"\n', True),
        ("Cargo.toml", "[package]\n", "[package]\nautotests = false\n", False),
        ("go.mod", GO, GO + "\nrequire (\n\ta.example/b v1.2.3 // indirect\n)\n", True),
        ("go.mod", GO, GO + "replace a.example/b v1.2.3 => ./b\n", False),
        ("tox.ini", "", "version = 1\n", False),
    ],
)
def test_a_new_dependency_is_no_ground_for_doubt(path, old, new, harmless):
    assert only_declares_packages(Source(path, old.encode(), new.encode())) is harmless
