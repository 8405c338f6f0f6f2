from itertools import count

import pytest

from glassfirm.graph.routing import LIMITS, Failure, GraphRun
from glassfirm.graph.rules import validate
from glassfirm.graph.shape import OrgGraph
from tests.graph.drawing import edge, org, work

CHAIN = ("plan code check", "plan>code code>check check<plan:vague check<code")
DIAMOND = ("a left right join", "a>left a>right left>join right>join")
BUILD = ("build judge triager", "build>judge build!triager judge!triager triager<build:impl_bug")

_fingerprints = count()


def start(nodes, edges=""):
    validate(graph := work(nodes, edges))
    return GraphRun.start(graph)


def passes(run, *names):
    for name in names:
        assert name in run.ready
        run = run.settle(name, None)
    return run


def fails(run, name, reason="impl_bug", **fields):
    """Fail a node, by default after something has changed."""
    assert name in run.ready
    fields.setdefault("fingerprint", str(next(_fingerprints)))
    return run.settle(name, Failure(reason=reason, **fields))


def triage(run, reason, **fields):
    return fails(run, "triager", reason, about=run.triaged_by("triager"), **fields)


def test_only_the_entry_starts_wherever_it_is_listed():
    run = start("c b a", "a>b b>c")
    assert (run.entry, run.ready, run.succeeded) == ("a", ["a"], False)


def test_settling_leaves_the_earlier_value_as_it_was():
    before = start(*CHAIN)
    assert passes(before, "plan") == passes(before, "plan")
    assert before == start(*CHAIN)


def test_reports_to_routes_nothing():
    nodes = [{"roleName": "org-a", "reportsTo": "org-b"}, "org-b"]
    assert GraphRun.start(OrgGraph(nodes=nodes, edges=[edge("a>b", "org-")])).ready == ["org-a"]


def test_success_starts_every_branch_and_a_join_waits_for_all():
    run = passes(start(*DIAMOND), "a")
    assert run.ready == ["left", "right"]
    run = passes(run, "right")
    assert run.states["join"] == "pending"
    run = passes(run, "left")
    assert not run.succeeded
    assert passes(run, "join").succeeded


def test_a_node_with_no_taken_edge_is_bypassed_and_so_are_its_own_edges():
    run = passes(start("a fix tidy z", "a>z a!fix fix>tidy tidy>z"), "a")
    assert run.states == {"a": "success", "fix": "bypassed", "tidy": "bypassed", "z": "ready"}


def test_a_failure_that_is_repaired_further_on_lets_the_graph_succeed():
    run = fails(start("a fix z", "a>z a!fix fix>z"), "a")
    assert run.ready == ["fix"]
    assert passes(run, "fix", "z").succeeded


@pytest.mark.parametrize(("reason", "taken"), [("slow", "tune"), ("slower", "fix"), ("", "fix")])
def test_failure_takes_the_exact_reason_else_the_fallback(reason, taken):
    run = fails(start("a next fix tune", "a>next a!fix a!tune:slow"), "a", reason)
    assert run.ready == [taken]
    assert list(run.states.values()).count("bypassed") == 2


def test_a_dead_end_cancels_the_rest_and_fails_the_graph_with_its_reason():
    run = fails(passes(start(*DIAMOND), "a"), "left", "odd")
    assert (run.dead_end, run.failure.reason) == ("left", "odd")
    assert (run.ready, run.succeeded, run.blocked) == ([], False, {})


def test_a_reason_with_no_edge_and_no_fallback_is_a_dead_end():
    assert fails(start("a", "a<a:slow"), "a", "wrong").dead_end == "a"


def test_a_backward_edge_gives_its_target_the_reason_the_detail_and_the_output():
    run = fails(passes(start(*CHAIN), "plan", "code"), "check", detail="off by 1", output="3 != 4")
    assert run.states == {"plan": "success", "code": "ready", "check": "pending"}
    told = run.nodes["code"].feedback
    assert (told.reason, told.detail, told.output) == ("impl_bug", "off by 1", "3 != 4")
    assert run.taken == {edge("check<code"): 1}
    assert passes(run, "code", "check").succeeded


def test_nodes_after_the_target_are_reset_without_feedback():
    run = fails(passes(start(*CHAIN), "plan", "code"), "check", "vague")
    assert run.states == {"plan": "ready", "code": "pending", "check": "pending"}
    assert run.nodes["code"].feedback is None
    assert run.nodes["code"].used == 1


def test_other_branches_keep_their_results():
    run = passes(start(DIAMOND[0], f"{DIAMOND[1]} join<left"), "a", "left", "right")
    run = fails(run, "join")
    assert (run.states["right"], run.nodes["right"].opened) == ("success", 1)
    assert passes(run, "left", "join").succeeded


def test_a_running_descendant_of_the_target_is_voided():
    before = passes(start(DIAMOND[0], f"{DIAMOND[1]} left<a"), "a")
    run = fails(before, "left")
    assert run.ready == ["a"]
    assert run.nodes["right"].opened > before.nodes["right"].opened


def test_a_triager_runs_only_after_a_failure():
    assert passes(start(*BUILD), "build", "judge").succeeded
    assert fails(start(*BUILD), "build").triaged_by("triager") == "build"
    assert fails(passes(start(*BUILD), "build"), "judge").triaged_by("triager") == "judge"


def test_a_triager_sends_a_bug_back_and_passes_other_reasons_up():
    run = fails(passes(start(*BUILD), "build"), "judge")
    assert triage(run, "impl_bug").ready == ["build"]
    assert triage(run, "input_underspecified").failure.reason == "input_underspecified"


def test_a_failed_work_graph_fails_its_org_node_with_the_same_reason():
    failure = triage(fails(start(*BUILD), "build"), "vague").failure
    run = passes(GraphRun.start(org(*CHAIN)), "org-plan", "org-code").settle("org-check", failure)
    assert run.ready == ["org-plan"]
    run = passes(run, "org-plan", "org-code").settle("org-check", failure)
    assert "same way twice" in run.blocked["org-check"]


@pytest.mark.parametrize("reason", ["infra_flake", "check_defect"])
def test_a_triagers_excuse_reruns_the_triaged_node_at_no_cost(reason):
    run = triage(fails(passes(start(*BUILD), "build"), "judge"), reason)
    assert run.states == {"build": "success", "judge": "ready", "triager": "pending"}
    assert (run.nodes["judge"].used, run.nodes["judge"].free_retries) == (0, (reason,))


def test_a_triagers_skill_defect_parks_the_triaged_node():
    run = triage(fails(start(*BUILD), "build"), "skill_defect")
    assert (list(run.blocked), run.ready) == (["build"], [])


@pytest.mark.parametrize("about", ["left", "join", "ghost", "a"])
def test_a_reason_about_a_node_that_did_not_run_before_applies_to_the_speaker(about):
    run = fails(start(*DIAMOND).skip("a"), "right", "skill_defect", about=about)
    assert (list(run.blocked), run.ready) == (["right"], ["left"])


@pytest.mark.parametrize("reason", ["infra_flake", "check_defect"])
def test_excuses_take_no_edge_and_are_bounded_apart_from_attempts(reason):
    run = passes(start(*CHAIN), "plan", "code")
    for _ in range(LIMITS.free_retries):
        run = fails(run, "check", reason)
        assert (run.ready, run.nodes["check"].used, run.taken) == (["check"], 0, {})
    assert reason in fails(run, "check", reason).blocked["check"]


def test_a_flake_may_repeat_with_nothing_changed():
    run = fails(start("a"), "a", "infra_flake", fingerprint="same")
    assert fails(run, "a", "infra_flake", fingerprint="same").ready == ["a"]


def test_a_check_defect_that_changed_no_check_parks():
    run = fails(start("a"), "a", "check_defect", fingerprint="same")
    assert "same way twice" in fails(run, "a", "check_defect", fingerprint="same").blocked["a"]


def test_skill_defect_parks_with_the_cause_and_takes_no_edge():
    run = fails(passes(start(*CHAIN), "plan", "code"), "check", "skill_defect", detail="no GPU")
    assert run.blocked == {"check": "needs a person (skill_defect: no GPU)"}
    assert (run.ready, run.succeeded, run.failure) == ([], False, None)


def test_a_parked_branch_holds_the_join_but_not_its_sibling():
    run = passes(fails(passes(start(*DIAMOND), "a"), "left", "skill_defect"), "right")
    assert (run.states["join"], run.ready, run.succeeded) == ("pending", [], False)


def spent():
    run = passes(start(*CHAIN), "plan")
    for _ in range(LIMITS.attempts):
        run = fails(passes(run, "code"), "check", detail="still wrong")
    return run


def test_a_node_that_has_used_its_attempts_parks_with_the_cause():
    assert spent().blocked == {"code": "has used its 3 attempts (impl_bug: still wrong)"}


def test_the_last_attempt_may_succeed():
    run = fails(fails(start("a", "a<a"), "a"), "a")
    assert passes(run, "a").succeeded


@pytest.mark.parametrize(
    ("reason", "fingerprint", "parks"),
    [("impl_bug", "same", True), ("impl_bug", "new", False), ("other", "same", False)],
)
def test_the_same_failure_twice_with_nothing_changed_parks(reason, fingerprint, parks):
    run = fails(start("a", "a<a"), "a", "impl_bug", fingerprint="same")
    assert bool(fails(run, "a", reason, fingerprint=fingerprint).blocked) == parks


def test_a_retry_renews_the_counts_and_keeps_the_feedback():
    run = spent().retry()
    assert (run.ready, run.nodes["code"].feedback.detail) == (["code"], "still wrong")
    for _ in range(LIMITS.attempts):
        run = fails(passes(run, "code"), "check")
    assert list(run.blocked) == ["code"]


def test_a_retry_reopens_a_dead_end_and_keeps_the_rest():
    run = fails(passes(start(*DIAMOND), "a", "right"), "left").retry()
    assert (run.ready, run.states["right"], run.failure) == (["left"], "success", None)


def test_a_skip_counts_as_a_success_voids_the_attempt_and_survives_resets():
    before = passes(start(*CHAIN), "plan")
    run = before.skip("code")
    assert run.ready == ["check"]
    assert run.nodes["code"].opened > before.nodes["code"].opened
    run = passes(fails(run, "check", "vague"), "plan")
    assert (run.states["code"], run.ready) == ("skipped", ["check"])


def test_a_node_skipped_ahead_of_time_still_waits_for_its_turn():
    run = start(*CHAIN).skip("code")
    assert run.ready == ["plan"]
    assert passes(run, "plan", "check").succeeded


def test_a_skip_frees_a_dead_end_or_a_parked_node():
    assert fails(start("a b", "a>b"), "a").skip("a").ready == ["b"]
    assert fails(start("a b", "a>b"), "a", "skill_defect").skip("a").ready == ["b"]


def test_rework_reopens_a_finished_run_and_takes_back_a_skip():
    note = Failure(reason="rework_requested", detail="use tabs")
    run = passes(start(*CHAIN).skip("code"), "plan", "check").rework(["code"], note)
    assert run.states == {"plan": "success", "code": "ready", "check": "pending"}
    assert run.nodes["code"].feedback == note
