"""One goal, steered from the command line alone."""

from tests.cast import CODER, fail, turns
from tests.engine.goals import BUILD
from tests.engine.waiting import Held
from tests.model_server import call

GRAPH = {
    "nodes": [*CODER["nodes"], {"roleName": "org-validator", "workGraph": "validator"}],
    "edges": [{"from": "org-coder", "to": "org-validator"}],
}


def test_each_control_reaches_the_goal(firm, cli):
    online = call("run_command", command="echo online", network=True)
    coder, judge = Held(fail("skill_defect")), Held(fail("impl_bug"))
    firm.play(org_coder=coder, validator_judge=judge)
    goal = firm.goal(graph=GRAPH)
    task = f"{goal.id}-t1"
    coder.reached()

    assert cli.json("goal", "priority", "7", goal.id)["priority"] == 7
    assert cli.json("task", "pause", task)["status"] == "paused"
    cli("task", "stop", task)
    goal.rests("blocked")
    cli("task", "resume", task)
    cli("goal", "stop", goal.id)
    goal.rests("stopped")
    goal.do("resume")
    coder.release()
    assert "skill_defect" in goal.rests("blocked")["statusReason"]

    firm.play(org_coder=turns(online, BUILD), validator_judge=judge)
    cli("goal", "pause", goal.id)
    cli("task", "retry", task)
    cli("goal", "step", goal.id)
    [request] = goal.until(lambda view: view["requests"])["requests"]
    cli("approvals", "approve", request["id"])
    goal.sees("tool.finished", text="online\n[exit 0]")
    goal.do("resume")
    judge.reached()
    cli("task", "skip", task, "org-validator")
    goal.rests("completed")
    judge.release()
