"""Each page's `console` blocks are run, and must print what the page shows.

After a change of output: pytest tests/docs --snapshot-update
"""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.docs.pages import PAGES, ROOT, Page
from tests.docs.transcripts import masked, replayed
from tests.firm import environment
from tests.needs import need


@pytest.fixture
def newcomer(tmp_path):
    """The variables of someone with no key and no settings, and their clone."""
    clone = tmp_path / "you" / "glassfirm"
    shutil.copytree(ROOT / "examples", clone / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = environment(tmp_path / "data", None, token="")
    del env["GLASSFIRM_STEADY_SECONDS"], env["GLASSFIRM_FAULT_SECONDS"]
    return env | {"HOME": str(clone.parent), "PATH": path}, clone


@pytest.mark.parametrize("page", [page for page in PAGES if page.blocks("console")], ids=str)
def test_the_commands_print_what_the_page_shows(page, newcomer, request):
    for program in ("bwrap", "curl", "jq"):
        need(program)
    env, clone = newcomer
    if any(block.label == "server" for block in page.blocks("console")):
        firm = request.getfixturevalue("own_firm")()
        env |= {"GLASSFIRM_URL": firm.url, "GLASSFIRM_TOKEN": firm.env["GLASSFIRM_TOKEN"]}
    text = replayed(page, env, clone)
    if request.config.getoption("--snapshot-update") and masked(text) != masked(page.text):
        page.path.write_text(text, encoding="utf-8")
    else:
        assert masked(text) == masked(page.text), "If that is right, run with --snapshot-update."


def test_a_page_gets_the_real_output_and_may_not_hide_a_failure(newcomer, tmp_path):
    def replay(text):
        (tmp_path / "page.md").write_text(text)
        return replayed(Page(tmp_path / "page.md"), *newcomer)

    page = "```console\n$ n=2\n$ echo \\\n  $n\n{}```\nThen:\n```console\n$ false\n{}```\n"
    assert replay(page.format("3\n4\n", "$ echo $?\n")) == page.format("2\n", "$ echo $?\n1\n")
    with pytest.raises(AssertionError, match="`false` failed"):
        replay(page.format("2\n", ""))
