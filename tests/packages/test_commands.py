"""The commands, with a server elsewhere."""

import json

from tests import processes
from tests.firm import environment
from tests.packages.samples import PRESS, agent, lay_out


def test_import_start_a_task_and_export_without_losing_a_file(firm, tmp_path):
    def company(*arguments, status=0):
        env = environment(tmp_path / "home", None, url=firm.url)
        ran = processes.run(env, "company", *arguments, cwd=tmp_path)
        assert ran.returncode == status, ran.stderr
        return ran

    lay_out(tmp_path / "出版 社", PRESS | {"agents/x/AGENTS.md": agent('"Red\\e[2J"')})
    ran = company("import", "出版 社", "--json")
    id = json.loads(ran.stdout)["id"]
    assert json.loads(ran.stdout) == firm.get(f"/companies/{id}")
    assert "images/chart.png" in ran.stderr and f"company replan {id}" in ran.stderr
    assert "Red" in ran.stderr and "\x1b" not in ran.stderr
    assert company("task", id, "review").stdout == "Weekly review\n\nLook back.\n"

    mine = lay_out(tmp_path / "tide-press", {"COMPANY.md": "Mine", "agents/old/AGENTS.md": "Old"})
    assert "COMPANY.md" in company("export", id, status=2).stderr
    assert (mine / "COMPANY.md").read_text() == "Mine" and not (mine / "LICENSE").exists()
    assert "agents/old/AGENTS.md" in company("export", id, "--force").stdout
    assert (mine / "agents/old/AGENTS.md").exists() and (mine / ".glassfirm.yaml").exists()

    company("export", id, "-o", "press.zip")
    again = json.loads(company("import", "press.zip", "--dry-run", "--json").stdout)
    assert again["agents"] == firm.get(f"/companies/{id}/package")["agents"]
