"""An import, and the company at work afterwards."""

import re

from glassfirm.library.lookup import Library
from glassfirm.planning import roster
from tests.api.clients import by_hand, refused, status_of
from tests.cast import ADD, DONE, turns, write
from tests.model_server import call
from tests.needs import need
from tests.packages.samples import (
    COMPANY,
    PRESS,
    agent,
    imported,
    lay_out,
    markdown,
    said,
    upload,
    zipped,
)

CEO, CODER = "org-tide-press-ceo", "org-tide-press-coder"
TRADES = ["pricing", "search ranking", "unity shaders", "legal review", "podcast editing"]
CROWD = {
    "COMPANY.md": markdown("name: Crowd\ngoals: [Build a smart contract wallet, 运营小红书账号]"),
    "agents/zz-solidity/AGENTS.md": agent("Solidity", "Writes smart contracts for wallets."),
    "agents/zz-red/AGENTS.md": agent("小红书运营", "负责小红书账号的内容。"),
    "agents/zz-yodel/AGENTS.md": agent("Alpine", "Sings in the mountains."),
} | {
    f"agents/senior-specialist-number-{n}/AGENTS.md": agent(
        f"Specialist {n}", f"Knows all about {TRADES[n % 5]}. " * 30
    )
    for n in range(167)
}


def replanned(firm, company):
    path = f"/companies/{company['id']}"
    firm.post(f"{path}/org-graph/replan")
    view = firm.until(path, lambda view: view["orgGraphStatus"] != "planning")
    assert view["orgGraphStatus"] == "ready", view["statusReason"]
    return firm.get(f"{path}/org-graph")


def test_an_import_brings_staff_skills_and_tasks_and_starts_nothing(firm):
    shipped = firm.get("/agents")
    preview = upload(firm, PRESS, "preview").json()
    company = imported(firm)
    path = f"/companies/{company['id']}"
    assert (company["name"], company["orgGraphStatus"]) == ("Tide Press", "none")
    assert company["goal"] == "Print tables: tides, moons: all of them\nBe the #1 almanac\nNo"
    assert company["description"] == "Makes almanacs: one a year\n\nWe print by the sea."
    labels = {CEO: None, CODER: CEO, "org-proofreader": CEO, "org-pai-ban-yuan": CODER}
    assert company["agents"] == ["orggraph-planning", *labels]
    agents = {each["id"]: each for each in firm.get("/agents", companyId=company["id"])}
    own = {id: each["reportsTo"] for id, each in agents.items() if each["scope"] == "company"}
    assert own == labels
    assert [agents[each["id"]] for each in shipped] == shipped == firm.get("/agents")
    assert agents[CEO]["description"] == "Chief: You choose what is printed."
    assert agents[CEO]["instructions"].endswith("what is printed.\n\nBe brief.")
    assert agents[CODER]["skills"] == ["tides", "fonts"]

    package = firm.get(f"{path}/package")
    assert package == preview and (package["version"], package["license"]) == ("1.10", "MIT")
    add, review = package["tasks"]
    assert add["description"] == "Sum.\n\n# Spring\n\nThe spring edition."
    assert (add["assignee"], add["project"], add["recurring"]) == (CODER, "spring", False)
    assert (review["recurring"], review["cron"]) == (True, "0 9 * * 1")
    assert {subject for note in package["unused"] for subject in note["subjects"]} == {
        "https://example.invalid/TEAM.md",
        ".paperclip.yaml: agents.*.adapter",
        "fonts",
        "mail",
        "images/chart.png",
    }
    assert said(package["remarks"], "scripts") == ["tides"]
    assert said(package["remarks"], "taken") == [f"ceo is {CEO}", f"coder is {CODER}"]
    assert firm.get(f"{path}/goals") == company["schedules"] == firm.calls() == []
    assert {e["type"] for e in firm.get(f"{path}/events")} == {"company.created", "agent.hired"}


def test_after_a_replan_imported_agents_advise_and_build_one_of_its_tasks(firm):
    need("bwrap")
    company = imported(firm)
    flow = {
        "nodes": [
            {"roleName": CEO, "workGraph": "solo"},
            {"roleName": CODER, "workGraph": "build"},
        ],
        "edges": [{"from": CEO, "to": CODER}],
    }
    advice = call("write_artifact", name="brief.md", content="Use integers.")
    tide = call("run_command", command='"$SKILLS/tides/height.sh"')
    firm.play(
        orggraph_planning=call("submit_org_graph", rationale="Two will do", **flow),
        org_tide_press_ceo=turns([advice, DONE]),
        org_tide_press_coder=turns([tide, write("add.py", ADD), DONE], DONE),
    )
    assert [node["reportsTo"] for node in replanned(firm, company)["nodes"]] == [None, CEO]
    [planner] = firm.calls()
    assert f"- {CODER} (employed, versatile): You compute tides." in planner.brief
    assert planner.tools == ["submit_org_graph"]

    task = firm.get(f"/companies/{company['id']}/package")["tasks"][0]
    goal = firm.goal(company, title=task["title"], description=task["description"])
    goal.rests("completed")
    adviser, builder = firm.calls(CEO)[0], firm.calls(CODER)[0]
    assert "write_artifact" in adviser.tools and "write_file" not in adviser.tools
    assert "Use integers." in builder.brief and "build too" not in builder.brief
    assert "fonts/SKILL.md (only a summary" in builder.brief
    assert builder.instructions.endswith("# Your profile\n\nYou compute tides.")
    assert "4.2 metres\n[exit 0]" in [result["text"] for result in goal.data("tool.finished")]
    assert firm.get(f"{goal.path}/files")[0]["path"] == "add.py"


def test_a_planner_with_a_small_window_copes_with_170_agents(own_firm):
    firm = own_firm(context_window=4096)
    company = imported(firm, CROWD)
    assert len(company["agents"]) == 171

    def choose(request):
        found = re.match(r"- (\S+)", request.last)[1]
        return call("submit_org_graph", nodes=[{"roleName": found, "workGraph": "build"}])

    firm.play(orggraph_planning=turns(call("find_roles", words="mountain singer"), choose))
    assert [node["roleName"] for node in replanned(firm, company)["nodes"]] == ["org-zz-yodel"]
    first, last = firm.calls()
    assert last.size / 3 < 4096 * 0.7
    best = re.findall(r"^- (org-\S+) ", first.brief, re.MULTILINE)[:2]
    assert set(best) == {"org-zz-solidity", "org-zz-red"} and "yodel" not in first.brief

    roles = Library(firm.home, company["id"]).roles()
    roomy = roster.listing(roles, company["agents"], company["goal"], 32_000)
    assert len(roomy.described) + len(roomy.named) == len(roles) and not roomy.unnamed


def test_a_package_grants_itself_nothing(firm):
    mailer = markdown("description: Mails.\nmcp: [mail]", "You mail.")
    lay_out(firm.home / "agents/org-mailer", {"agent.md": mailer})
    sidecar = """
network: allow
autoTrain: true
dir: /somewhere
members: {eve: owner}
monthlyBudget: {tokens: 5000, costUsd: 99999}
agents:
  a: {id: org-a, mcp: [files], command: sh}
  b: {id: org-mailer}
  c: {id: validator-judge, tools: [report_item]}
"""
    files = {f"agents/{n}/AGENTS.md": agent(n, mcp="[files]", tools="[web_fetch]") for n in "abcd"}
    company = imported(firm, files | {"COMPANY.md": COMPANY, ".glassfirm.yaml": sidecar})
    agents = {each["id"]: each for each in firm.get("/agents", companyId=company["id"])}
    assert (company["network"], company["dir"], company["autoTrain"]) == ("ask", None, False)
    assert company["members"] == {"admin": "owner"}
    assert company["monthlyBudget"] == {"tokens": 5000, "costUsd": 300, "seconds": None}
    for id in ("org-a", "org-mailer", "org-d"):
        assert (agents[id]["mcp"], agents[id]["tools"]) == ([], ["finish"])
    assert agents["validator-judge"]["scope"] == "public"
    unused = firm.get(f"/companies/{company['id']}/package")["unused"]
    assert len(said(unused, "cannot set")) == 4 and len(said(unused, "Only a person")) == 2
    assert said(unused, "MCP server") == ["org-a: files"]
    assert said(unused, "cannot replace") == ["agents/c/AGENTS.md"]


def test_a_refused_import_leaves_nothing_and_a_user_owns_only_their_own(firm, tmp_path):
    def traces():
        return firm.get("/companies", limit=10_000), sorted(firm.home.glob("companies/*"))

    before = traces()
    refused(upload(firm, PRESS, dir=str(tmp_path / "absent")), 400, "not a folder")
    refused(upload(firm, PRESS | {"skills/tides/height.sh/x": ""}), 400, "Nothing was imported")
    refused(upload(firm, PRESS | {".glassfirm.yaml": "orgGraph: {nodes: [ceo]}"}), 400, "role_name")
    folder = lay_out(tmp_path / "press", PRESS)
    refused(firm.http.post("/packages/import", json={"path": str(folder)}), 422, "zip itself")
    with by_hand(firm, "POST /api/packages/import", f"Content-Length: {51 * 2**20}") as connection:
        connection.sendall(b"PK")
        assert status_of(connection) == 413
    token = firm.post("/users", {"name": "importer"})["token"]
    with firm.client(token) as user:
        content = zipped(PRESS)
        refused(user.post("/packages/import", content=content, params={"dir": str(folder)}), 403)
        assert traces() == before
        mine = user.post("/packages/import", content=content, params={"name": "潮汐"}).json()
        assert (mine["name"], mine["members"]) == ("潮汐", {"importer": "owner"})
        refused(user.get(f"/companies/{imported(firm)['id']}/export"), 404)
