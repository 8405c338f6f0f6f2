"""Packages as people write, save and zip them."""

import os
import zipfile
from io import BytesIO

import pytest

from glassfirm.base.errors import Invalid
from glassfirm.base.file_names import encode
from glassfirm.library.definitions import parse_definition
from glassfirm.packages.archive import upload_of
from glassfirm.packages.importing import read_package
from tests.packages.samples import COMPANY, PRESS, agent, lay_out, markdown, said, zipped

READING = "read_file list_files search_files"
ONE = {"COMPANY.md": COMPANY, "agents/a/AGENTS.md": agent("A")}


@pytest.fixture
def read(tmp_path):
    def read(files, **more):
        content = files if isinstance(files, bytes) else zipped(files, **more)
        return read_package(content, tmp_path / "home")

    return read


def view(found):
    return found.view.model_dump(mode="json")


def ids(found):
    return [each.id for each in found.view.agents]


def essence(found):
    agents = {path: text for path, text in found.files.items() if path.startswith("agents/")}
    return found.request, agents, found.view.tasks, found.view.skills, set(found.view.agents)


def each_text(change):
    return {p: change(text) if p.endswith((".md", ".yaml")) else text for p, text in PRESS.items()}


def capitals(text):
    for key in ("name", "goals", "skills", "assignee", "description"):
        text = text.replace(f"\n{key}:", f"\n{key.title()}:")
    return text.replace("reportsTo", "reports_to")


@pytest.mark.parametrize(
    ("files", "top"),
    [
        (each_text(lambda text: "\ufeff" + text.replace("\n", "\r\n")), "press/"),
        (each_text(lambda text: "\n\n" + text.replace("---\n", "--- \n") + "\n\n"), ""),
        (each_text(capitals), "./repo/companies/press/"),
        ({path.lower(): text for path, text in PRESS.items()}, "press/"),
        ({path.title(): text for path, text in PRESS.items()}, "press/"),
        ({path.replace("/", "\\"): text for path, text in PRESS.items()}, "出版社\\"),
        (PRESS | {"__MACOSX/agents/x/AGENTS.md": "x", "agents/._ceo/AGENTS.md": "x"}, ""),
    ],
    ids=["windows", "blanks", "keys", "lower", "title", "backslashes", "mac"],
)
def test_a_package_is_the_same_however_it_was_saved(read, files, top):
    assert essence(read(files, top=top)) == essence(read(PRESS))


def test_agents_are_found_without_a_company_file_or_conventional_places(read):
    bare = read({"agents/Night Editor.md": "Edits at night.", "agents/README.md": "Hello"})
    assert (bare.request.name, ids(bare)) == ("press-main", ["org-night-editor"])
    assert said(view(bare)["remarks"], "no licence")
    assert ids(read({"AGENTS.md": agent("Solo Act")})) == ["org-solo-act"]
    found = read(
        {
            "COMPANY.md": markdown("name: 出版社\nincludes: [staff/x.md, staff/gone.md]"),
            "AGENTS.md": "Rules for this repository.",
            "staff/x.md": agent("X", kind="agent", skills="owner/repo/deep"),
            "skills/owner/repo/deep/SKILL.md": "Goes deep.",
            "agents/one/AGENTS.md": agent("Twin", slug="twin"),
            "agents/two/AGENTS.md": agent("Twin", slug="twin"),
        }
    )
    assert (found.view.slug, ids(found)) == ("chu-ban-she", ["org-twin", "org-twin-2", "org-x"])
    assert b"skills:\n- deep\n" in found.files["agents/org-x/agent.md"]
    assert b"description: Goes deep." in found.files["skills/deep/SKILL.md"]
    assert said(view(found)["unused"], "not in the package") == ["staff/gone.md"]
    assert "AGENTS.md" in said(view(found)["unused"], "no agent")


@pytest.mark.parametrize(
    ("line", "tools"),
    [
        ("tools:", ""),
        ("tools: Read, Grep, Bash(git log:*), WebSearch", "read_file search_files"),
        ("allowed-tools: [read_file, Edit]", "read_file edit_file"),
        ("tools: Read Bash Write\ndisallowedTools: Bash(rm:*)", "read_file write_file"),
        ("tools: {write: false, edit: false, bash: false, ask_human: false}", READING),
        ("tols: Read", READING),
        ("permission: {edit: deny}", READING),
    ],
)
def test_an_agent_gets_no_more_tools_than_its_file_grants(read, line, tools):
    found = read({"agents/a.md": markdown(f"name: A\n{line}", "You review.")})
    granted = parse_definition(found.files["agents/org-a/agent.md"].decode()).tools
    assert granted == (*tools.split(), "finish")


def test_nor_more_than_a_blank_or_misspelt_sidecar_grants(read):
    sidecar = "agents:\n  a:\n    id: org-a\n    tools:\n"
    found = read(ONE | {".glassfirm.yaml": sidecar})
    assert parse_definition(found.files["agents/org-a/agent.md"].decode()).tools == ()
    with pytest.raises(Invalid, match="Did you mean tools"):
        read(ONE | {".glassfirm.yaml": sidecar.replace("tools", "tool")})


def test_a_file_that_cannot_be_read_is_listed_with_its_cause(read):
    broken = {
        "not valid YAML at line 4": markdown("name: B\nskills: [a\ntitle: c"),
        "not closed": "---\nname: B\n",
        "not UTF-8": "你好".encode("gbk"),
        "alias": markdown("a: &a [1]\nb: [*a, *a]"),
        "too deeply": markdown("a: " + "[" * 500),
        "for a tag": markdown("a: !!python/name:os.getcwd ''"),
        "larger than": "x" * 1_000_001,
        "empty": "\n",
    }
    found = read(ONE | {f"agents/{n}/AGENTS.md": text for n, text in enumerate(broken.values())})
    assert ids(found) == ["org-a"]
    for n, cause in enumerate(broken):
        assert said(view(found)["unused"], cause) == [f"agents/{n}/AGENTS.md"], cause


def test_links_are_followed_only_inside_the_package(read, tmp_path):
    private = lay_out(tmp_path / "private", {"AGENTS.md": "A private note", "SKILL.md": "Too"})
    files = {"shared/s/SKILL.md": "Shared.", "shared/b.txt": "You are B.", ".env": "A private key"}
    folder = lay_out(tmp_path / "package", ONE | files)
    links = {
        "agents/b/AGENTS.md": "../../shared/b.txt",
        "agents/c/AGENTS.md": folder / "agents/b/AGENTS.md",
        "skills/linked": "../shared/s",
        "agents/out/AGENTS.md": private / "AGENTS.md",
        "agents/up": "../../private",
        "agents/key/AGENTS.md": "../../.env",
        "agents/loop": "..",
        "agents/self": "self",
    }
    for path, target in links.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).symlink_to(target)
    sent = upload_of(folder)
    with zipfile.ZipFile(BytesIO(sent)) as archive:
        assert not [name for name in archive.namelist() if b"private" in archive.read(name)]
    as_written = {path: str(target) for path, target in links.items()}
    as_written["agents/c/AGENTS.md"] = "../b/AGENTS.md"
    for found in (read(sent), read(ONE | files, links=as_written)):
        assert ids(found) == ["org-a", "org-b", "org-c"] and "linked" in found.view.skills
        assert len(said(view(found)["unused"], "A link")) == 5
        assert not [path for path, content in found.files.items() if b"private" in content]


def test_files_whose_names_are_not_utf_8_stay_apart(read, tmp_path):
    folder = tmp_path / "package"
    lay_out(folder, ONE | {"skills/s/SKILL.md": markdown("description: S")})
    names = {f"skills/s/{word}.txt".encode("gbk"): word.encode() for word in ("甲", "乙")}
    for name, content in names.items():
        (folder / os.fsdecode(name)).write_bytes(content)
    files = read(upload_of(folder)).files
    assert names.items() <= {encode(path): content for path, content in files.items()}.items()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (lambda: {"notes.txt": "Hello"}, "no package"),
        (lambda: {"a/COMPANY.md": COMPANY, "b/COMPANY.md": COMPANY}, "2 packages.*a, b"),
        (lambda: {"COMPANY.md": markdown("schema: agentcompanies/v2")}, "agentcompanies/v2"),
        (lambda: {"COMPANY.md": markdown("name: [")}, "COMPANY.md: It is not valid YAML at line"),
        (lambda: ONE | {"agents/a/AGENTS.md": b"\xff"}, "None of its agents.*UTF-8"),
        (lambda: ONE | {"../../x": ""}, "leads out"),
        (lambda: ONE | {".glassfirm.yaml": "network: maybe"}, ".glassfirm.yaml: network"),
        (lambda: ONE | {".glassfirm.yaml": "orgGraph: {nodes: [org-new]}"}, "no usable.*org-new"),
        (lambda: ONE | {".glassfirm.yaml": "orgGraph: {nodes: [org-a, org-a]}"}, "well_formed"),
        (lambda: {f"agents/{n}/AGENTS.md": "x" for n in range(501)}, "500 agents"),
        (lambda: ONE | {f"f/{n}": "" for n in range(10_000)}, "10,000 files"),
        (lambda: ONE | {"zeros": bytes(101 * 2**20)}, "100 MiB"),
        (lambda: {f"agents/{n}.md": markdown("#" * 900_000) for n in range(3)}, "2 MiB of YAML"),
        (lambda: zipped(ONE).replace(b"PK\x03\x04", b"PK\x03\x05"), "damaged"),
    ],
)
def test_what_is_refused_as_a_whole(read, files, words):
    with pytest.raises(Invalid, match=f"(?s){words}"):
        read(files())
