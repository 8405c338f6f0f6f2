import pytest
from pydantic import ValidationError

from glassfirm.graph.rules import INFRASTRUCTURE, BrokenGraph, validate, violations
from glassfirm.graph.shape import MAX_NODES, OrgGraph, WorkGraph
from tests.graph.drawing import edge, org, work


def broken(graph, artifacts=None):
    return {violation.rule for violation in violations(graph, artifacts)}


VALID = {
    "a lone node": ("a", ""),
    "a loop back with a reason and a fallback": ("a b c", "a>b b>c c<a:vague c<b"),
    "two reasons to one target": ("a b", "a>b b<a:slow b<a:wrong b<a"),
    "a diamond": ("a b c d", "a>b a>c b>d c>d"),
    "a loop to itself": ("a", "a<a"),
    "a repair on the side": ("a fix z", "a>z a!fix fix>z"),
    "a loop that closes through a fail edge": ("a b", "a!b b<a"),
    "success and failure to one target": ("a b", "a>b a!b"),
    "nodes listed backwards": ("c b a", "a>b b>c c<a"),
}

BROKEN = {
    "nothing": ("", "", {"well_formed"}),
    "a name twice": ("a a", "", {"well_formed"}),
    "an unknown target": ("a", "a>ghost", {"well_formed"}),
    "an unknown source": ("a", "ghost>a", {"well_formed"}),
    "an edge twice": ("a b", "a>b a>b", {"well_formed"}),
    "success with a reason": ("a b", "a>b:why", {"well_formed"}),
    "an unmarked loop": ("a b", "a>b b!a", {"backward_marked"}),
    "an unmarked loop to itself": ("a", "a!a", {"backward_marked"}),
    "an unmarked loop of fail edges": ("a b", "a!b b!a", {"backward_marked"}),
    "backward to a descendant": ("a b", "a>b a<b", {"backward_marked"}),
    "backward to a sibling": ("a b c", "a>b a>c b<c", {"backward_marked"}),
    "a cycle after the entry": ("a b c", "a>b b>c c>b", {"acyclic"}),
    "success to itself": ("a b", "a>b b>b", {"acyclic"}),
    "a ring": ("a b", "a>b b>a", {"acyclic", "single_entry"}),
    "two ways in": ("a b c", "a>c b>c", {"single_entry", "reachable"}),
    "an island": ("a b c", "a>b", {"single_entry", "reachable"}),
    "a ring on an island": ("a b c", "b>c c>b", {"acyclic", "reachable"}),
    "a reason twice": ("a b", "a>b b<a:slow b<b:slow b<a", {"fail_fallback"}),
    "two fallbacks": ("a b", "a>b b<a b<b", {"fail_fallback"}),
}


@pytest.mark.parametrize("level", [org, work])
@pytest.mark.parametrize("case", VALID)
def test_valid(level, case):
    assert violations(level(*VALID[case])) == []


@pytest.mark.parametrize("level", [org, work])
@pytest.mark.parametrize("case", BROKEN)
def test_broken(level, case):
    nodes, edges, rules = BROKEN[case]
    assert broken(level(nodes, edges)) == rules


def test_a_success_edge_cannot_go_backward():
    back = {"from": "org-b", "to": "org-a", "edgeKind": "backward"}
    graph = OrgGraph(nodes=["org-a", "org-b"], edges=[edge("a>b", "org-"), back])
    assert "well_formed" in broken(graph)


def test_only_an_org_node_needs_a_fallback():
    assert broken(org("a b", "a>b b<a:slow")) == {"fail_fallback"}
    assert broken(work("a b", "a>b b<a:slow")) == set()


def test_reach_is_measured_from_the_first_entry_listed():
    lost = {v.rule: v.nodes for v in violations(work("b a c", "a>c"))}
    assert lost == {"single_entry": ("b", "a"), "reachable": ("a", "c")}


@pytest.mark.parametrize(
    "name",
    ["writer", "org-", "Org-Writer", "org-a b", "org-a/../b", "org-a\n", "org-作者", "ceo"]
    + [f"org-{agent}" for agent in sorted(INFRASTRUCTURE)],
)
def test_bad_role_names(name):
    assert broken(OrgGraph(nodes=[name])) == {"role_name"}


@pytest.mark.parametrize("node", [{"step": "Two Words"}, {"step": "review", "agent": "ceo"}])
def test_bad_steps(node):
    assert broken(WorkGraph(nodes=[node])) == {"role_name"}


def test_a_refusal_lists_every_rule_with_its_nodes_and_edges():
    with pytest.raises(BrokenGraph) as refusal:
        validate(work("a b c", "a>b b!a a>ghost"))
    found = {v.rule: (v.nodes, v.edges) for v in refusal.value.violations}
    assert found == {
        "well_formed": ((), (edge("a>ghost"),)),
        "backward_marked": ((), (edge("b!a"),)),
        "single_entry": (("a", "c"), ()),
        "reachable": (("c",), ()),
    }
    assert all(f"{v.rule}: {v.message}" in str(refusal.value) for v in refusal.value.violations)
    assert 'b -> a (on fail) closes a loop. Give it "edgeKind": "backward"' in str(refusal.value)


def test_a_work_graph_pinned_inside_an_org_node_meets_the_rules_too():
    def pinning(graph):
        return OrgGraph(nodes=[{"roleName": "org-coder", "workGraph": graph}])

    assert violations(pinning(work("a b", "a>b"))) == []
    [violation] = violations(pinning(work("a b c", "a>b b>c c>b")))
    assert (violation.rule, violation.nodes) == ("acyclic", ("org-coder",))
    assert "work graph of org-coder" in violation.message


@pytest.mark.parametrize(
    ("producer", "given", "rules"),
    [
        ("a", [], set()),
        (None, ["spec.md"], set()),
        (None, None, set()),
        (None, [], {"artifacts"}),
        ("b", [], {"artifacts"}),
        ("sibling", [], {"artifacts"}),
        ("later", [], {"artifacts"}),
    ],
)
def test_what_is_required_is_produced_upstream(producer, given, rules):
    nodes = [
        {"step": s, "requires": ["spec.md"] * (s == "b"), "produces": ["spec.md"] * (s == producer)}
        for s in ("a", "b", "sibling", "later")
    ]
    edges = [edge(e) for e in ("a>b", "a>sibling", "b>later", "later<b")]
    assert broken(WorkGraph(nodes=nodes, edges=edges), given) == rules


def test_the_file_format_round_trips():
    graph = OrgGraph.model_validate_json(
        """{"nodes": ["org-a", {"roleName": "org-b", "workGraph": "solo", "reportsTo": "org-a"}],
            "edges": [{"from": "org-a", "to": "org-b"}]}"""
    )
    assert graph.node("org-b").work_graph == "solo"
    assert graph.edges == (edge("a>b", "org-"),)
    assert OrgGraph.model_validate_json(graph.model_dump_json()) == graph


def test_an_edges_keywords_work_in_any_letter_case():
    typed = {"from": "org-a", "to": "org-a", "condition": "Fail ", "edgeKind": "BACKWARD"}
    assert OrgGraph(nodes=["org-a"], edges=[typed]) == org("a", "a<a")


def test_a_misspelt_edge_field_is_refused():
    with pytest.raises(ValidationError, match="conditon"):
        OrgGraph(nodes=["org-a"], edges=[{"from": "org-a", "to": "org-a", "conditon": "fail"}])


def test_the_size_limit():
    names = [f"n{i}" for i in range(MAX_NODES)]
    chain = " ".join(f"n{i}>n{i + 1} n{i + 1}<n0" for i in range(MAX_NODES - 1))
    assert violations(org(" ".join(names), chain)) == []
    with pytest.raises(ValidationError, match=f"at most {MAX_NODES}"):
        org(" ".join([*names, "more"]))
