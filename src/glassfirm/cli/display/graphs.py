"""An org graph as text, as Mermaid, and as the file that it can be set from."""

from pydantic import ValidationError

from glassfirm.base.errors import Invalid, explain
from glassfirm.cli import options
from glassfirm.cli.display.terminal import Screen
from glassfirm.graph.shape import Edge, OrgGraph, OrgNode
from glassfirm.records.views import OrgGraphView


def by_name(view: OrgGraphView) -> OrgGraph:
    """The API's rows have node ids at the ends of their edges."""
    names = {node.id: node.role_name for node in view.nodes}
    nodes = [
        OrgNode(role_name=node.role_name, work_graph=node.work_graph, reports_to=node.reports_to)
        for node in view.nodes
    ]
    edges = [
        edge.model_dump(exclude={"status"}) | {"from": names[edge.source], "to": names[edge.target]}
        for edge in view.edges
    ]
    return OrgGraph.model_validate({"nodes": nodes, "edges": edges})


def read(file: str) -> OrgGraph:
    try:
        return OrgGraph.model_validate_json(options.read(file))
    except ValidationError as error:
        raise Invalid(f"--set: {file} is not an org graph: {explain(error)}.") from None


def show(screen: Screen, view: OrgGraphView) -> None:
    graph = by_name(view)
    for node in graph.nodes:
        work = node.work_graph if isinstance(node.work_graph, str) else "its own"
        notes = [f"work graph: {work}"] * bool(node.work_graph)
        notes += [f"reports to {node.reports_to}"] * bool(node.reports_to)
        screen.say((node.name, "bold"), (f"  {', '.join(notes)}".rstrip(), "dim"))
        for edge in graph.edges:
            if edge.source == node.name:
                colour = "green" if edge.condition == "success" else "yellow"
                arrow = "↩ back to" if edge.backward else "→"
                screen.say((f"  on {_when(edge)} {arrow} ", colour), edge.target)
    for violation in view.violations:
        screen.say((f"✗ {violation.rule}: ", "red"), violation.message)
    if view.rationale:
        screen.prose("", "\n", (view.rationale, "dim"))


def mermaid(graph: OrgGraph) -> str:
    ids = {node.name: f"n{number}" for number, node in enumerate(graph.nodes, 1)}
    lines = ["flowchart LR", *(f"  {id}[{_label(name)}]" for name, id in ids.items())]
    for edge in graph.edges:
        arrow = "-->" if edge.condition == "success" else f"-.->|{_label(_when(edge))}|"
        lines.append(f"  {ids[edge.source]} {arrow} {ids[edge.target]}")
    return "\n".join(lines) + "\n"


def _when(edge: Edge) -> str:
    return f"{edge.condition} ({edge.fail_reason})" if edge.fail_reason else edge.condition


def _label(text: str) -> str:
    """A reason is a model's free text, so all but plain characters become entity codes."""
    plain = (c if c.isalnum() or c in " -_()" else f"#{ord(c)};" for c in text)
    return f'"{"".join(plain)}"'
