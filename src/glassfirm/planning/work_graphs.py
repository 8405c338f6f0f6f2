"""Giving an org node its work graph."""

from collections.abc import Collection
from typing import Literal

from glassfirm.acceptance import document
from glassfirm.base.errors import Invalid
from glassfirm.graph.rules import validate
from glassfirm.graph.shape import WorkGraph
from glassfirm.library.lookup import Library
from glassfirm.records.tasks import WorkGraphSet


def work_graph_set(
    role: str,
    choice: str | WorkGraph,
    library: Library,
    origin: Literal["pinned", "planned", "fallback"],
    rationale: str = "",
) -> WorkGraphSet:
    template = library.work_template(choice) if isinstance(choice, str) else None
    graph = library.work_template(choice).graph if isinstance(choice, str) else choice
    validate(graph)
    library.check_references(graph)
    return WorkGraphSet(
        graph=graph,
        kinds={
            node.step: library.role(node.agent or role).working_in(choice).kind
            for node in graph.nodes
        },
        origin=origin,
        template=template.id if template else None,
        rationale=rationale,
    )


def check_workable(role: str, plan: WorkGraphSet, library: Library, given: Collection[str]) -> None:
    """Refuse, when it is planned, a graph that could only fail when it runs."""
    validate(plan.graph, given)
    for node in plan.graph.nodes:
        agent = library.role(node.agent or role)
        for name in node.produces:
            tool = "submit_acceptance" if name == document.NAME else "write_artifact"
            if tool not in agent.tools:
                raise Invalid(
                    f"The step {node.step} cannot produce {name}: {agent.id} has no {tool}."
                )
        incoming = [e for e in plan.graph.edges if e.target == node.step and not e.backward]
        if agent.kind == "triager" and {edge.condition for edge in incoming} != {"fail"}:
            raise Invalid(f"The step {node.step} is a triager: only fail edges may lead to it.")
    if library.role(role).kind == "builder" and "builder" not in plan.kinds.values():
        raise Invalid(f"{role} builds, so one of its steps must: leave that step's agent out.")
