"""Changes to a company's org graph and roster."""

from collections.abc import Iterator

from pydantic import ValidationError

from glassfirm.agents.library import Library
from glassfirm.errors import Invalid, NotFound, explain
from glassfirm.graph.rules import BrokenGraph, Violation, role_name_problem, validate
from glassfirm.graph.shape import Edge, OrgGraph, WorkGraph, forward, in_order, names
from glassfirm.records.companies import Fired, GraphPatch, Hired, OrgGraphSet
from glassfirm.records.events import Draft
from glassfirm.state.company import CompanyState


def check_org_graph(graph: OrgGraph, library: Library) -> None:
    validate(graph)
    for node in graph.nodes:
        if isinstance(node.work_graph, WorkGraph):
            validate(node.work_graph)
    library.check_references(graph)


def set_graph(company: CompanyState, library: Library, change: OrgGraphSet) -> list[Draft]:
    """The graph, and its roles hired in the order in which work reaches them."""
    graph = change.graph
    check_org_graph(graph, library)
    roles = in_order(names(graph), forward(graph))
    return [Draft(change), *(draft for role in roles for draft in hire(company, library, role))]


def patch_graph(company: CompanyState, library: Library, patch: GraphPatch) -> list[Draft]:
    graph = company.graph
    if problems := list(_missing(graph, patch)):
        raise BrokenGraph([Violation(rule="well_formed", message=words) for words in problems])
    gone = set(patch.remove_nodes)
    edges = [
        edge
        for edge in graph.edges
        if not {edge.source, edge.target} & gone
        and not any(_is_meant(edge, pattern) for pattern in patch.remove_edges)
    ]
    nodes = [node for node in graph.nodes if node.name not in gone]
    try:
        patched = OrgGraph(nodes=(*nodes, *patch.add_nodes), edges=(*edges, *patch.add_edges))
    except ValidationError as error:
        raise Invalid(f"The graph would be too large: {explain(error)}.") from None
    return set_graph(company, library, OrgGraphSet(graph=patched, rationale=company.rationale))


def hire(company: CompanyState, library: Library, role: str) -> list[Draft]:
    if role in company.roster:
        return []
    if problem := role_name_problem(role):
        raise BrokenGraph([Violation(rule="role_name", message=problem, nodes=(role,))])
    return [Draft(Hired(role=role, new=library.find(role) is None))]


def fire(company: CompanyState, role: str) -> list[Draft]:
    if role not in company.roster:
        if any(node.name == role for node in company.nodes):
            return []
        raise NotFound(f"The company does not employ {role}.")
    if role_name_problem(role):
        raise Invalid(f"roleName: {role} plans the company's graph, and cannot be fired.")
    return [Draft(Fired(role=role))]


def _missing(graph: OrgGraph, patch: GraphPatch) -> Iterator[str]:
    for name in patch.remove_nodes:
        if name not in names(graph):
            yield f"There is no node {name} to remove."
    for pattern in patch.remove_edges:
        if not any(_is_meant(edge, pattern) for edge in graph.edges):
            yield f"There is no edge {pattern.source} -> {pattern.target} like that to remove."


def _is_meant(edge: Edge, pattern: Edge) -> bool:
    return all(getattr(edge, name) == getattr(pattern, name) for name in pattern.model_fields_set)
