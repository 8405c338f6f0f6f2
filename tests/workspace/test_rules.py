import subprocess
from pathlib import Path

import pytest

from glassfirm.workspace.rules import MAX_CHARACTERS, Rules, read_rules


def project(folder, files, git=False):
    """A `Path` among the contents makes a link."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    if git:
        subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


TABS = "Use tabs.\n用制表符。"


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"AGENTS.md": TABS, "CLAUDE.md": "Other."}, "AGENTS.md"),
        ({"AGENTS.md": Path("CLAUDE.md"), "CLAUDE.md": TABS}, "AGENTS.md"),
        ({"AGENTS.md": "CLAUDE.md", "CLAUDE.md": TABS}, "AGENTS.md"),
        ({"AGENTS.md": "\n", "Claude.MD": TABS}, "Claude.MD"),
        ({".claude/CLAUDE.md": TABS, ".gitignore": ".claude"}, ".claude/CLAUDE.md"),
        ({"agents.md": TABS.replace("\n", "\r\n").encode("utf-8-sig")}, "agents.md"),
        ({"AGENTS.md": TABS.encode("utf-16")}, "AGENTS.md"),
    ],
)
def test_the_rules_are_found_however_they_are_kept(tmp_path, files, name):
    assert read_rules(project(tmp_path, files)) == Rules(name, TABS)


def test_a_folder_may_have_none(tmp_path):
    assert read_rules(tmp_path / "missing") is None
    assert (
        read_rules(project(tmp_path, {"AGENTS.md": "CLAUDE.md", "CLAUDE.md": "AGENTS.md"})) is None
    )


def test_imports_are_followed_outside_code_and_five_deep(tmp_path):
    main = "See @docs/1.md, **@package.json** and @my\\ notes.md.\nAsk @ann or a@b.md: `@b.md`\n"
    files = {f"docs/{n}.md": f"Rule {n}. @{n + 1}.md @../CLAUDE.md" for n in range(1, 7)} | {
        "CLAUDE.md": f"{main}```\n@b.md\n```",
        "package.json": "Scripts.",
        "my notes.md": "Notes.",
        "b.md": "Never.",
        ".claude/rules/api/style.md": "Style.",
        "CLAUDE.local.md": "Mine.",
    }
    text = read_rules(project(tmp_path, files)).text
    assert text.count(main) == 1
    for said in ("[From docs/5.md]\nRule 5.", "Scripts.", "Notes.", "Style.", "Mine."):
        assert said in text
    assert "docs/6.md is left out" in text
    assert "Rule 6" not in text and "Never" not in text


def test_the_rules_above_apply_up_to_the_repositorys_root(tmp_path):
    project(tmp_path, {"AGENTS.md": "Beyond."})
    files = {"AGENTS.md": "Outer.", "a/b/CLAUDE.md": "Inner.", "x/y": "", ".gitignore": "x"}
    root = project(tmp_path / "repo", files, git=True)
    both = "[From ../../AGENTS.md]\nOuter.\n\n[From CLAUDE.md]\nInner."
    assert read_rules(root / "a/b") == Rules("CLAUDE.md", both)
    assert read_rules(root / "x") is None


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize("target", ["../private/a.md", ".env", "sub/.git/config", "keys.json"])
def test_no_link_or_import_brings_in_a_private_file(tmp_path, target, git):
    files = {
        target: "SECRET",
        ".gitignore": "keys.json",
        "AGENTS.md": Path(target),
        "CLAUDE.md": f"Use tabs. @{target} @innocent.md",
        "innocent.md": Path(target),
        "CLAUDE.local.md": target,
        ".claude/rules": Path("../../private"),
    }
    (tmp_path / "clone").mkdir()
    text = read_rules(project(tmp_path / "clone", files, git)).text
    assert "SECRET" not in text
    assert "AGENTS.md is left out" in text and "Use tabs." in text


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (TABS.encode("utf-16-le"), "left out: it is not UTF-8"),
        ("Use tabs, café.".encode("cp1252"), "café.\n\n[This file is not UTF-8"),
        ("A rule.\n" * 60_000, "are cut here"),
        (Path("gone.md"), "cannot be read"),
    ],
    ids=["utf-16", "cp1252", "long", "broken link"],
)
def test_what_cannot_be_given_whole_is_said(tmp_path, content, said):
    text = read_rules(project(tmp_path, {"AGENTS.md": content})).text
    assert said in text
    assert len(text) < MAX_CHARACTERS + 200
