import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glassfirm.base.errors import Invalid
from glassfirm.base.output import Capture, clip
from glassfirm.base.secrets import Mask
from glassfirm.tools import files
from glassfirm.tools.files import edit_file, list_files, read_file, search_files, write_file
from tests.workspace.folders import held, lines, put

TOOLS = [
    read_file,
    list_files,
    lambda root, path: search_files(root, "secret", path),
    lambda root, path: write_file(root, path, "x"),
    lambda root, path: edit_file(root, path, "secret", "x"),
]


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "my project").mkdir()
    return folder


@pytest.fixture
def home(tmp_path):
    (home := tmp_path / "home").mkdir()
    return home


@pytest.mark.parametrize("tool", TOOLS)
def test_no_tool_leaves_the_root(tool, folder, home):
    put(home, {"key": "secret"})
    put(folder, {"file": home / "key", "dir": home, "dangling": home / "new"})
    for path in ["../home/key", str(home / "key"), "file", "dir/key", "dangling", "a\0"]:
        with pytest.raises(Invalid):
            tool(folder, path)
    assert search_files(folder, "secret") == "[No match.]"
    assert held(home) == {"key": "secret"}


@pytest.mark.parametrize("tool", TOOLS)
def test_a_link_swapped_in_after_the_check_leads_nowhere(tool, folder, home, monkeypatch):
    put(home, {"key": "secret"})
    put(folder, {"dir/key": "plain"})
    inside = files.inside

    def then_swap(root, path):
        found = inside(root, path)
        put(folder, {"dir": home})
        return found

    monkeypatch.setattr(files, "inside", then_swap)
    with pytest.raises(Invalid):
        tool(folder, "dir/key")
    assert held(home) == {"key": "secret"}


def test_what_is_not_a_text_file_is_explained(folder):
    put(folder, {"src/app.py": "x\n", "image": b"\0\1", "same": Path("src/app.py")})
    os.mkfifo(folder / "pipe")
    told = {"pipe": "regular", "src": "folder", "image": "binary", "app.py": "mean src/app.py"}
    for path, words in told.items():
        with pytest.raises(Invalid, match=words):
            read_file(folder, path)
    with pytest.raises(Invalid, match="git"):
        write_file(folder, ".git/config", "")
    assert search_files(folder, "x") == "src/app.py:1: x"
    assert read_file(folder, "same") == read_file(folder, str(folder / "src/app.py")) == "x\n"


def test_ranged_reads_say_how_to_go_on(folder):
    put(folder, {"a": "".join(f"{n}\r\n" for n in range(1, 50_001)), "wide": "x" * 10**6})
    assert read_file(folder, "a").endswith("400\n[Lines 1-400 of 50000. Read on with start=401.]")
    assert read_file(folder, "a", 49_999, 5) == "49999\n50000\n[Lines 49999-50000 of 50000.]"
    assert len(read_file(folder, "wide")) < 2100
    with pytest.raises(Invalid, match="has 50000 lines"):
        read_file(folder, "a", 50_001)


def test_listing_matches_globs_and_sums_up_large_trees(folder):
    put(folder, dict.fromkeys(["a.py", "src/b.py", "src/c.js", "node_modules/d.py"], ""))
    assert list_files(folder, pattern="**/*.py") == "a.py\nsrc/b.py"
    assert list_files(folder, "src", "c.*") == "src/c.js"
    put(folder, {f"big/{n}": "" for n in range(400)})
    assert list_files(folder).startswith("big/ (400 files)\nsrc/ (2 files)\na.py\n[403 files")


def test_search(folder):
    put(folder, {"a": "\ufeffone\r\nf(x\r\none one\r\n", "many": "hit\n" * 500})
    assert search_files(folder, "^one( one)?$") == "a:1: one\na:3: one one"
    assert search_files(folder, "f(x", "a").startswith("a:2: f(x\n[Not a regular expression")
    assert search_files(folder, "hit").count("\n") == 200


def test_a_pathological_pattern_is_stopped(folder, monkeypatch):
    monkeypatch.setattr(files, "SEARCH_SECONDS", 0.2)
    put(folder, {"a": "a" * 100 + "!"})
    with pytest.raises(Invalid, match="stopped"):
        search_files(folder, "(a+)+$")


def test_edits_and_rewrites_keep_crlf_bom_mode_and_other_bytes(folder):
    put(folder, {"a": b"\xef\xbb\xbfone\r\ntwo\r\n\xff\nend\r\n"})
    (folder / "a").chmod(0o750)
    assert "-two\r\n+1\r\n+2\r\n+3\r\n" in edit_file(folder, "a", "one\ntwo", "one\n1\n2\n3")
    assert (folder / "a").read_bytes() == b"\xef\xbb\xbfone\r\n1\r\n2\r\n3\r\n\xff\nend\r\n"
    write_file(folder, "a", "new\n")
    assert (folder / "a").read_bytes() == b"\xef\xbb\xbfnew\r\n"
    assert (folder / "a").stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize(
    ("old", "words"),
    [
        ("def f():\n\treturn 1", "whitespace differs. The nearest match is at lines 21-22"),
        ("retrun 1", "lines 22-22; copy it exactly:\n    return 1"),
        ("line 2", "at lines 2, 20"),
        ("@@@@", "Nothing in the file is like it"),
        ("", "empty"),
    ],
)
def test_a_failed_edit_is_explained(folder, old, words):
    put(folder, before := {"a": lines() + "def f():\n    return 1\n"})
    with pytest.raises(Invalid, match=words):
        edit_file(folder, "a", old, "x")
    assert held(folder) == before


TEXT = st.lists(st.sampled_from(["a\n", "b\n", "c\n" * 8, "d"]), max_size=12).map("".join)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(old=TEXT, new=TEXT)
def test_git_can_apply_the_diff(tmp_path_factory, old, new):
    folder = tmp_path_factory.mktemp("diff")
    put(folder, {"a": old})
    diff = write_file(folder, "a", new)
    put(folder, {"a": old})
    if diff:
        subprocess.run(["git", "apply"], input=diff.encode(), cwd=folder, check=True)
    assert held(folder) == {"a": new}


@pytest.mark.parametrize("limit", [0, 5, 40, 100, 999])
def test_clip_keeps_to_its_limit(limit):
    text = "head" + "x" * 992 + "tail"
    assert len(clip(text, limit)) <= limit
    assert clip(text, 1000) == text
    if limit >= 100:
        assert clip(text, limit).startswith("head") and clip(text, limit).endswith("tail")


def test_a_secret_is_masked_across_chunks_and_cuts():
    capture = Capture(Mask(["s3cret"]), limit=40)
    for byte in b"1234567s3cret" * 20:
        capture.add(bytes([byte]))
    assert "left out" in capture.text()
    assert "s3" not in capture.text() and "cret" not in capture.text()


def test_what_only_looks_like_a_note_is_numbered_and_labelled(tmp_path):
    (tmp_path / "[a].txt").write_text("one\n[x is empty.]")
    assert files.read_file(tmp_path, "[a].txt", numbered=True) == "1\tone\n2\t[x is empty.]"
    assert files.list_files(tmp_path, label="$INPUTS/") == "$INPUTS/[a].txt"
    assert files.search_files(tmp_path, "one", label="$INPUTS/") == "$INPUTS/[a].txt:1: one"
    assert files.search_files(tmp_path, "two", label="$INPUTS/") == "[No match.]"
