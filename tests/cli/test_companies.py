import json

from tests.cast import DEV


def test_a_company_is_planned_staffed_redrawn_and_deleted(cli, firm, project):
    said = cli.says(
        "company", "create", "Acme", "--id", "cli-acme", "--goal", "Tools", "--dir", "."
    )

    assert "✓ ready" in said and "on fail ↩ back to org-coder" in said
    graph = cli.json("company", "graph")
    assert [node["roleName"] for node in graph["nodes"]] == DEV["nodes"]
    assert "✗ broken" in cli.says("company", "fire", "cli-acme", "org-coder")
    assert "org-writer" in cli.json("company", "hire", "org-writer")["agents"]

    unmarked = graph | {"edges": [edge | {"edgeKind": "forward"} for edge in graph["edges"]]}
    assert "backward" in cli.refuses("company", "graph", "--set", "-", stdin=json.dumps(unmarked))
    graph["edges"].append(graph["edges"][-1] | {"failReason": 'a"|b'})
    (project / "graph.json").write_text(json.dumps(graph))
    drawn = cli.says("company", "graph", "--set", "graph.json", "--format", "mermaid")
    assert '  n1["org-planner"]\n' in drawn and 'n3 -.->|"fail (a#34;#124;b)"| n2' in drawn

    changed = cli.json("company", "set", "--network", "deny", "--monthly-tokens", "5000")
    assert changed["network"] == "deny"
    assert changed["monthlyBudget"] == {"tokens": 5000, "costUsd": 300, "seconds": None}
    firm.post("/users", {"name": "member-bo"})
    assert "member-bo (viewer)" in cli.says("company", "member", "member-bo", "--role", "viewer")
    assert cli.json("company", "replan")["orgGraphStatus"] == "ready"
    assert len(firm.calls("orggraph-planning")) == 2

    assert "--yes" in cli.refuses("company", "delete", "cli-acme")
    cli("company", "delete", "cli-acme", "--yes")
    assert "cli-acme" not in cli.says("company", "list")
    assert (project / "graph.json").exists()


def test_the_roles_for_hire(cli):
    roles = {role["id"]: role for role in cli.json("company", "templates")}

    assert list(roles["org-coder"]) == ["id", "name", "description", "scope"]
    assert "ceo" not in roles
