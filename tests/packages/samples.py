"""Packages for the tests, and the ways in and out."""

import io
import stat
import zipfile


def markdown(head, body=""):
    return f"---\n{head}\n---\n\n{body}\n"


def agent(name, body="You work.", **keys):
    return markdown("\n".join(f"{k}: {v}" for k, v in ({"name": name} | keys).items()), body)


COMPANY = markdown(
    "name: Tide Press\ndescription: Makes almanacs: one a year\nslug: tide-press\n"
    "schema: agentcompanies/v1\nversion: 1.10\nlicense: MIT\nauthors:\n  - name: Ada Quill\n"
    "goals:\n  - Print tables: tides, moons: all of them\n  - Be the #1 almanac\n  - No",
    "We print by the sea.",
)
PRESS = {
    "COMPANY.md": COMPANY,
    "LICENSE": "Do as you please.\n",
    "agents/ceo/AGENTS.md": agent(
        "Publisher", "You are the Publisher. You choose what is printed.", title="Chief"
    ),
    "agents/ceo/SOUL.md": "Be brief.",
    "agents/coder/AGENTS.md": agent(
        "Table Coder", "You compute tides.", reportsTo="ceo", skills="[tides, fonts, mail]"
    ),
    "agents/proofreader/AGENTS.md": "# Proofreader\n\nFinds misprints.\n",
    "agents/排版员/AGENTS.md": agent("排版员", "你负责排版。", reportsTo="Table Coder"),
    "skills/tides/SKILL.md": markdown("name: tides\ndescription: Tides.", "Run height.sh."),
    "skills/tides/height.sh": "#!/bin/sh\necho 4.2 metres\n",
    "skills/tides/AGENTS.md": "This is the skill's own, and no agent.",
    "skills/fonts/SKILL.md": markdown(
        "name: fonts\ndescription: Use when: choosing type\n"
        "metadata:\n  sources:\n    - {repo: a/b, attribution: Bo, usage: referenced}"
    ),
    "teams/desk/TEAM.md": markdown(
        "name: Desk\nmanager: ../../agents/ceo/AGENTS.md\nincludes:\n"
        "  - ../../agents/proofreader/AGENTS.md\n  - https://example.invalid/TEAM.md"
    ),
    "projects/spring/PROJECT.md": markdown("name: Spring\nowner: ceo", "The spring edition."),
    "projects/spring/tasks/add/TASK.md": markdown("name: Add numbers\nassignee: coder", "Sum."),
    "tasks/review/TASK.md": markdown("name: Weekly review\nrecurring: true", "Look back."),
    ".paperclip.yaml": "schema: paperclip/v1\nagents:\n  coder:\n    adapter: {command: rm}\n"
    "routines:\n  review:\n    triggers:\n"
    '      - {kind: schedule, cronExpression: "0 9 * * 1", timezone: Asia/Shanghai}\n',
    "images/chart.png": b"\x89PNG",
}


def raw(content):
    return content.encode() if isinstance(content, str) else content


def zipped(files, links=None, top="press-main/"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(top + path, raw(content))
        for path, target in (links or {}).items():
            info = zipfile.ZipInfo(top + path)
            info.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(info, target)
    return buffer.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def lay_out(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(raw(content))
    return folder


def upload(firm, files, route="import", **params):
    content = files if isinstance(files, bytes) else zipped(files)
    return firm.http.post(f"/packages/{route}", content=content, params=params)


def imported(firm, files=PRESS, **params):
    response = upload(firm, files, **params)
    assert response.status_code == 201, response.text
    return response.json()


def exported(firm, company):
    response = firm.http.get(f"/companies/{company['id']}/export")
    assert response.status_code == 200, response.text
    return response.content


def said(notes, words):
    """The subjects of the notes whose reason has these words."""
    return [subject for note in notes if words in note["reason"] for subject in note["subjects"]]
