import pytest

from glassfirm.base.errors import Invalid
from glassfirm.sandbox.project import Project
from tests.workspace.folders import put


def load(folder, text):
    put(folder, {"glassfirm.toml": text})
    return Project.load(folder)


def test_no_file_is_an_empty_project(folder):
    assert Project.load(folder) == Project()
    assert Project().outside(folder) == ()


def test_a_file_as_people_save_it(folder):
    saved = '\ufeff\r\nSetup = "npm ci"\r\n\r\nchecks = ["测试"]\r\nsetup-network = false\r\n'
    assert load(folder, saved) == Project(setup=("npm ci",), checks=("测试",), setup_network=False)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("setup = ", "not valid TOML"),
        ("check = 'x'", "'check' is not a setting"),
        ("checks = ['a', '  ']", "checks.1"),
        ("mounts = 3", "mounts: .*list of strings"),
        ("mounts = '.git/config'", "mounts.0"),
        ("env = ['A=1']", "env.0: .*only the name"),
        ("env = ['GLASSFIRM_TOKEN']", "Glassfirm's own"),
        ("setup = '你好'".encode("gbk"), "not UTF-8"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
)
def test_an_error_names_the_file_and_the_key(folder, text, words):
    with pytest.raises(Invalid, match=f"glassfirm.toml.*{words}"):
        load(folder, text)


def test_what_reaches_outside_is_listed(folder, home):
    put(folder, {"fixtures/a": "", "innocent": home / ".ssh"})
    project = Project(setup=("a\x1b[2K",), mounts=("fixtures", "innocent", "~/d"), env=("KEY",))
    assert project.outside(folder) == (
        f"read {home}/.ssh",
        f"read {home}/d",
        "use the environment variable KEY",
        "use the network for setup: a\\x1b[2K",
    )
