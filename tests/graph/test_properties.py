"""Any valid graph ends or parks, whatever its nodes report."""

from itertools import count, product

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from glassfirm.graph.routing import LIMITS, Failure, GraphRun
from glassfirm.graph.rules import violations
from glassfirm.graph.shape import Edge, OrgGraph, WorkGraph, forward, names, reach
from tests.graph.drawing import work

seeded = settings(
    max_examples=200,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)

ROUTED = ["impl_bug", "vague", "slow"]
REASONS = [*ROUTED, "unrouted", "infra_flake", "check_defect", "skill_defect"]

# Each result uses an attempt, records an excuse or parks a node. A node can be given each of the
# two excuses once more than is free, each of which may refund an attempt, and is parked once.
RESULTS_PER_NODE = LIMITS.attempts + 2 * 2 * (LIMITS.free_retries + 1) + 1


@st.composite
def valid_graphs(draw):
    """Valid by construction, without asking the rules."""
    is_org = draw(st.booleans())
    nodes = [f"org-n{i}" for i in range(draw(st.integers(1, 6)))]
    unused = {node: [None, *draw(st.permutations(ROUTED))] for node in nodes}
    if not is_org:
        unused = {node: list(draw(st.permutations(reasons))) for node, reasons in unused.items()}
    edges = []

    def on_fail(source, target, kind):
        reason = unused[source].pop(0)
        return Edge(
            source=source, target=target, condition="fail", edge_kind=kind, fail_reason=reason
        )

    for i, target in enumerate(nodes[1:], 1):
        for source in draw(st.lists(st.sampled_from(nodes[:i]), min_size=1, unique=True)):
            fail = unused[source] and draw(st.integers(0, 3)) == 3
            plain = Edge(source=source, target=target)
            edges.append(on_fail(source, target, "forward") if fail else plain)
    onward = list(edges)
    for source in nodes:
        earlier = [node for node in nodes if source in reach(onward, node)]
        for _ in range(draw(st.integers(0, len(unused[source])))):
            edges.append(on_fail(source, draw(st.sampled_from(earlier)), "backward"))
    nodes = draw(st.permutations(nodes))
    if is_org:
        return OrgGraph(nodes=nodes, edges=edges)
    return WorkGraph(nodes=[{"step": node} for node in nodes], edges=edges)


def drive(run, result, interfere=lambda run: run):
    """Run until nothing is ready, checking the invariants at each result."""
    for number in count():
        run = interfere(run)
        assert_consistent(run)
        if not run.ready:
            break
        assert number < RESULTS_PER_NODE * len(run.nodes)
        run = run.settle(*result(run, str(number)))
    assert [run.succeeded, run.failure is not None, bool(run.blocked)].count(True) == 1
    return run


def assert_consistent(run):
    for edge in forward(run.graph):
        if run.states[edge.source] in ("pending", "ready", "blocked"):
            assert run.states[edge.target] == "pending"
    for name, node in run.nodes.items():
        assert 0 <= node.used <= LIMITS.attempts
        assert not node.done or run.states[name] in ("success", "fail")


def at_random(random, reasons):
    def result(run, fresh):
        name, reason = random.choice(run.ready), random.choice(reasons)
        about = random.choice([None, run.triaged_by(name), random.choice([*run.nodes, "ghost"])])
        fingerprint = random.choice([fresh, fresh, fresh, "same"])
        return name, reason and Failure(reason=reason, about=about, fingerprint=fingerprint)

    return result


# A few reasons at a time, so that runs stay in one loop long enough to exhaust it.
moods = st.lists(st.sampled_from([None, None, None, *REASONS]), min_size=1, max_size=5)
randoms = st.randoms(use_true_random=True)


@seeded
@given(valid_graphs(), moods, randoms)
def test_any_valid_graph_ends_or_parks(graph, reasons, random):
    assert violations(graph) == []
    drive(GraphRun.start(graph), at_random(random, reasons))


@seeded
@given(valid_graphs(), moods, randoms)
def test_skips_do_not_extend_the_bound(graph, reasons, random):
    def skip(run):
        return run.skip(random.choice(names(graph))) if random.random() < 0.2 else run

    drive(GraphRun.start(graph), at_random(random, reasons), skip)


@seeded
@given(valid_graphs(), moods, randoms)
def test_a_retry_always_frees_the_run_and_is_bounded_again(graph, reasons, random):
    result = at_random(random, reasons)
    run = drive(GraphRun.start(graph), result)
    assert run.succeeded or run.retry().ready
    run = drive(run.retry(), result)
    run = run.rework([run.entry], Failure(reason="rework_requested"))
    assert run.ready == [run.entry]
    assert drive(run, at_random(random, [None])).succeeded


@seeded
@given(valid_graphs(), randoms)
def test_with_no_failure_each_node_on_a_success_path_runs_once(graph, random):
    run = drive(GraphRun.start(graph), at_random(random, [None]))
    expected = reach([e for e in graph.edges if e.condition == "success"], run.entry)
    assert run.succeeded
    assert {name: node.used for name, node in run.nodes.items()} == {
        name: int(name in expected) for name in names(graph)
    }


@pytest.mark.parametrize(("first", "second"), list(product(REASONS, repeat=2)))
def test_a_triager_that_excuses_for_ever_is_bounded(first, second):
    def result(run, fresh):
        [name] = run.ready
        if name == "build":
            return name, None
        reason = "impl_bug" if name == "judge" else (first, second)[int(fresh) // 2 % 2]
        return name, Failure(reason=reason, about=run.triaged_by(name), fingerprint=fresh)

    graph = work("build judge triager", "build>judge judge!triager triager<build")
    assert drive(GraphRun.start(graph), result).blocked


steps = st.sampled_from("abc")
any_edges = st.builds(
    lambda **fields: Edge(**fields),
    source=steps,
    target=steps,
    condition=st.sampled_from(["success", "fail"]),
    edge_kind=st.sampled_from(["forward", "backward"]),
    fail_reason=st.sampled_from([None, *ROUTED]),
)


@seeded
@given(st.lists(any_edges, min_size=5, max_size=20), moods, randoms)
def test_whatever_the_rules_let_through_ends_or_parks(offered, reasons, random):
    graph = work("a b c", "a>b a!c")
    for edge in offered:
        larger = WorkGraph(nodes=graph.nodes, edges=(*graph.edges, edge))
        graph = graph if violations(larger) else larger
    drive(GraphRun.start(graph), at_random(random, reasons))
