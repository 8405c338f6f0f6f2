"""The smallest goal in which a builder makes some calls, and then finishes its work."""

import tomlkit

from tests.cast import CODER, DONE, turns, write
from tests.model_server import call

CHECK = "grep -q ok done.txt"
FINISH = [write("done.txt", "ok"), DONE]


def company_with(firm, **settings):
    """A company whose org-coder has these lines in its frontmatter."""
    company = firm.company(CODER)
    file = home_of(firm, company) / "agents/org-coder/agent.md"
    file.parent.mkdir(parents=True)
    lines = "".join(f"{key}: {value}\n" for key, value in settings.items())
    file.write_text(f"---\ninherits: org-coder\n{lines}---\n", encoding="utf-8")
    return company


def home_of(firm, company):
    return firm.home / "companies" / company["id"]


def errand(firm, company, *replies, **fields):
    firm.play(org_coder=turns(*replies, FINISH))
    return firm.goal(company, **{"quick": True, "checks": [CHECK]} | fields)


def results(goal):
    """What the builder's own calls gave."""
    return [r for r in goal.data("tool.finished") if r["text"] != "Wrote done.txt."][:-1]


def texts(goal):
    return [result["text"] for result in results(goal)]


def read(path, **more):
    return call("read_file", path=path, **more)


def run(command):
    return call("run_command", command=command)


def configure(home, **tables):
    (home / "tools.toml").write_text(tomlkit.dumps(tables), encoding="utf-8")
