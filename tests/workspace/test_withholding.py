"""What of a folder stays out of its snapshot, and what is learned of the secrets that are in it."""

import pytest

from glassfirm.base.errors import Invalid
from glassfirm.base.secrets import MASK, Mask
from glassfirm.workspace.secrets import findings_in, written_masks
from tests.keys import GITHUB, HEX, NPM, PEM
from tests.workspace.folders import changed, committed, content, git, put

pytestmark = pytest.mark.anyio
PRIVATE = {
    ".aws/credentials": "",
    ".env": "",
    ".npmrc": f"//registry.test/:_authToken={NPM}",
    "deploy/id_rsa": "",
    "deploy/site.pem": PEM,
    "prod.env": "",
}
PLAIN = {
    ".env.example": "",
    "id_rsa.pub": "",
    "ca.pem": "A certificate",
    "web/.npmrc": "fund=false",
}


@pytest.mark.parametrize("in_git", [False, True])
async def test_untracked_credentials_are_left_out_and_named(repo, folder, in_git):
    put(folder, PRIVATE | PLAIN | {".gitignore": "ignored.env", "ignored.env": ""})
    if in_git:
        git(folder, "init", "-q")
    commit, withheld = await repo.take_snapshot(folder)
    assert withheld == tuple(PRIVATE)
    assert set(await content(repo, commit)) == {*PLAIN, ".gitignore"}


async def test_one_comes_in_when_it_is_tracked_or_named_but_not_by_a_wildcard(repo, folder):
    committed(folder, {"tracked.env": "", ".gitignore": "!named.env\n!/.env\n!wild*\n"})
    put(folder, {"named.env": "", ".env": "", "wild.env": ""})
    commit, withheld = await repo.take_snapshot(folder)
    assert withheld == ("wild.env",)
    assert set(await content(repo, commit)) == {".gitignore", "tracked.env", "named.env", ".env"}


async def test_what_a_goal_made_stays_in_until_the_person_changes_it(repo, folder):
    made = {"k8s/secrets.yaml": "kind: Secret", "prod.env": "KEY="}
    await repo.set_branch("goals/g1", await changed(repo, await repo.snapshot(folder), made))
    put(folder, made | {"prod.env": f"KEY={HEX}"})
    assert (await repo.take_snapshot(folder)).withheld == ("prod.env",)


@pytest.mark.parametrize(
    "rules",
    [
        {".config/git/ignore": "*.mine\n"},
        {".gitconfig": "[core]\nexcludesFile = ~/my rules", "my rules": "*.mine\r\n"},
    ],
)
async def test_global_ignores_apply_in_a_folder_that_is_no_repository(repo, folder, home, rules):
    put(home, rules)
    put(folder, {"a.mine": "", "sub/b.mine": "", "c.mine": "", ".gitignore": "!c.mine", "d": ""})
    assert set(await content(repo, await repo.snapshot(folder))) == {".gitignore", "c.mine", "d"}


@pytest.mark.parametrize("in_git", [False, True])
@pytest.mark.parametrize(
    ("in_home", "in_folder", "why"),
    [
        ({".gitconfig": "[core"}, {}, "bad config"),
        ({".config/git/ignore/x": ""}, {}, "git/ignore"),
        ({".config/git/ignore": "*.mine".encode("utf-16")}, {}, "UTF-16"),
        (
            {},
            {"sub/.gitignore": "*.mine".encode("utf-16")},
            "sub/.gitignore: it is saved as UTF-16",
        ),
    ],
)
async def test_rules_that_cannot_be_read_stop_it(
    repo, folder, home, in_git, in_home, in_folder, why
):
    if in_git:
        git(folder, "init", "-q")
    put(home, in_home)
    put(folder, in_folder | {"a.mine": ""})
    with pytest.raises(Invalid, match=f"rules cannot be read.*{why}"):
        await repo.snapshot(folder)


async def test_a_damaged_repository_is_not_taken_for_none(repo, folder):
    committed(folder, {"a": ""})
    put(folder, {".git/index": "garbage"})
    with pytest.raises(Invalid, match=r"rules cannot be read.*index"):
        await repo.snapshot(folder)


async def test_each_commits_secrets_are_found_whichever_was_scanned_before(repo, folder):
    empty = await repo.snapshot(folder)
    one = await changed(repo, empty, {"a.py": GITHUB, "b.py": "Nothing"})
    two = await changed(repo, one, {"b.py": f'api_key = "{HEX}"'})
    for commit in (empty, one, one, two, empty, two, one):
        found = [value for each in await findings_in(repo, commit) for value in each.values]
        assert found == {empty: [], one: [GITHUB], two: [GITHUB, HEX]}[commit]


@pytest.mark.parametrize(
    ("change", "masked"),
    [
        ({"a.py": f"KEY = '{MASK}'\n"}, ["a.py"]),
        ({"a.py": None, "moved.py": f"OTHER = '{MASK}'\n"}, ["moved.py"]),
        ({"a.py": "KEY = '***'\nmore = 1\n"}, ["a.py"]),
        ({"a.py": "KEY = os.environ['KEY']  # ***\n"}, []),
        ({"about.md": None, "moved.md": f"It shows {MASK}."}, []),
    ],
)
async def test_a_mask_that_was_written_into_a_file_is_noticed(repo, folder, change, masked):
    put(folder, {"a.py": f"KEY = '{HEX}'\n", "about.md": f"It shows {MASK}."})
    base = await repo.snapshot(folder)
    assert await written_masks(repo, base, await changed(repo, base, change), Mask([HEX])) == masked
