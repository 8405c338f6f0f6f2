import asyncio

import pytest

from glassfirm.acceptance.citations import QUOTED_CHARACTERS, Citation, cited
from glassfirm.base.errors import Invalid

NAMES = (
    *("src/a.py", "src/__init__.py", "src/util.py", "tests/util.py", "Makefile", "docker/redis"),
    *("my docs/read me.md", "文档/说明.md", "app/(shop)/[id]/page.tsx", "$INPUTS/sales.csv"),
)
FILES = dict.fromkeys(NAMES, "".join(f"row {n}\n" for n in range(1, 41)).encode()) | {
    "windows.txt": b"\xef\xbb\xbfone\r\ntwo\x0cstill two\r\nthree",
    "long.txt": (b"x" * 900 + b"\n") * 900,
    "logo.png": b"\0",
}


def citations(answer):
    async def read(path):
        return FILES[path]

    return asyncio.run(cited(answer, read, FILES))


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("See src/a.py:12. Again (./src/a.py:12), and a.py:12:5.", "src/a.py 12 12"),
        ("`src/a.py:12–20`", "src/a.py 12 20"),
        ("**src/a.py:12-20**", "src/a.py 12 20"),
        ("`src/a.py`:12", "src/a.py 12 12"),
        ("a.py:12,30", "src/a.py 12 12|src/a.py 30 30"),
        ("`a.py:12, 30-31`", "src/a.py 12 12|src/a.py 30 31"),
        ("a.py:12, 300 lines before the end", "src/a.py 12 12"),
        ("src/a.py#L12-L20", "src/a.py 12 20"),
        ("[util.py:3](src/util.py#L3), [util.py:3](src/util.py)", "src/util.py 3 3"),
        ("[here](my%20docs/read%20me.md#L2)", "my docs/read me.md 2 2"),
        ("[src/a.py:2](https://example.test/a.py#L99)", "src/a.py 2 2"),
        ("`my docs/read me.md:2`", "my docs/read me.md 2 2"),
        ("见src/a.py:12，以及文档/说明.md：3。", "src/a.py 12 12|文档/说明.md 3 3"),
        ("（a.py:1、3）的逻辑", "src/a.py 1 1|src/a.py 3 3"),
        ("| Makefile:3 | __init__.py:1 |", "Makefile 3 3|src/__init__.py 1 1"),
        ("(app/(shop)/[id]/page.tsx:4)", "app/(shop)/[id]/page.tsx 4 4"),
        ("$INPUTS/sales.csv:2, ${INPUTS}/sales.csv:2", "$INPUTS/sales.csv 2 2"),
        ("src\\a.py:2 or /data/0/copy-12ab/src/a.py:2", "src/a.py 2 2"),
    ],
)
def test_citations_are_found_as_people_write_them(answer, expected):
    assert "|".join(f"{c.path} {c.first} {c.last}" for c in citations(answer)) == expected


@pytest.mark.parametrize(
    "answer",
    [
        "localhost:8000, 127.0.0.1:80 and db.example.test:5432 at 12:30, or 16:9",
        "http://example.test:80/src/a.py:99 and <https://example.test/b.py#L3>",
        "`a[1:3]`, `rows[self.c:3]`, `{'a':1}`",
        "python:3.11, redis:7, example.test/library/node:20, docker/compose:2",
        "```\nsrc/a.py:999: AssertionError\n```\n\n    gone.py:3",
        'File "gone.py", line 3\nat run (src/gone.js:3:5)\n/usr/lib/json/util.py:353',
        "node_modules/x/index.js:3 and .venv/lib/site-packages/y.py:4",
    ],
)
def test_what_only_looks_like_one_is_not(answer):
    assert citations(answer) == []


def test_lines_are_quoted_as_git_counts_them_and_within_bounds():
    short, long = citations("windows.txt:1-3 long.txt:1-900")
    assert short == Citation("windows.txt", 1, 3, "1\tone\n2\ttwo\x0cstill two\n3\tthree")
    assert len(long.text) <= QUOTED_CHARACTERS and "\n900\tx" in long.text


def test_every_wrong_citation_is_named_with_the_way_on():
    with pytest.raises(Invalid) as refusal:
        citations("a.py:1 a.py:39-41 见lib/a.py:1 util.py:1 a.py:0 a.py:9-3 logo.png:1 Gemfile:2")
    assert str(refusal.value).split("\n")[1:-1] == [
        "- a.py:39-41: src/a.py ends at line 40.",
        "- lib/a.py:1: There is no such file. Did you mean src/a.py?",
        "- util.py:1: Several files end so, such as src/util.py and tests/util.py. Say which.",
        "- a.py:0: Lines are counted from 1.",
        "- a.py:9-3: The range ends before it begins.",
        "- logo.png:1: logo.png is not a text file, so it has no lines. Name it without any.",
        "- Gemfile:2: There is no such file.",
    ]
