"""A role whose work depends on its instructions, and cases that tell the difference.

The case `x` wants `out.txt` to say `x`. The scripted scribe manages that only where its
instructions have the line `Know x.`, so a test decides what each version scores.
"""

import re

from tests.cast import DONE, fail, write
from tests.firm import Goal
from tests.model_server import call


def scribe(request):
    word = re.search(r"# Task \d+: Write (\w+)", request.brief)[1]
    if f"Know {word}." in request.instructions:
        return [write("out.txt", f"{word}\n"), DONE]
    return [write("out.txt", "a guess\n"), fail("skill_defect", f"I do not know {word}")]


def knowing(*words):
    return "\n".join(["You write words.", *(f"Know {word}." for word in words)])


def definition(*words, head="inherits: base"):
    return f"---\ndescription: Writes words.\n{head}\n---\n\n{knowing(*words)}\n"


def revision(*words):
    return call("submit_agent", description="Writes words.", instructions=knowing(*words))


def case(word):
    return {"id": word, "title": f"Write {word}", "checks": [f"grep -x {word} out.txt"]}


class Role:
    def __init__(self, firm, knows=(), cases=(), *, id="org-scribe", company=None):
        self.firm, self.id, self.company = firm, id, company or firm.company(None)
        self.path = f"/companies/{self.company['id']}/agents/{id}"
        self.folder = firm.home / "companies" / self.company["id"] / "agents" / id
        self.edit(definition(*knows))
        for word in cases:
            self.write_case(word, f"title: Write {word}\nchecks: grep -x {word} out.txt\n")

    def profile(self):
        return self.firm.get(self.path)

    def edit(self, text):
        return self.firm.ask("PUT", f"{self.path}/source", {"text": text})

    def write_case(self, id, text, **files):
        for name, content in {"case.yaml": text, **files}.items():
            path = self.folder / "cases" / id / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode())

    def start(self, action, **body):
        return Goal(self.firm, self.firm.post(f"{self.path}/{action}", body)["id"], self.company)

    def run(self, action, **body):
        return self.start(action, **body).rests("completed")["training"]


def outcomes(trial):
    return {result["case"]: result["status"] for result in trial["results"]}
