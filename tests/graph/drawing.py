"""A short way to write graphs: `a>b` on success, `a!b` on failure, `a<b` back to b on failure.

A reason follows a colon, as in `validator<planner:input_underspecified`.
"""

import re

from glassfirm.graph.shape import Edge, OrgGraph, WorkGraph

_EDGE = re.compile(r"(\w+)([>!<])(\w+)(?::(\w+))?")


def edge(text, prefix=""):
    source, sign, target, reason = _EDGE.fullmatch(text).groups()
    return Edge(
        source=prefix + source,
        target=prefix + target,
        condition="success" if sign == ">" else "fail",
        edge_kind="backward" if sign == "<" else "forward",
        fail_reason=reason,
    )


def work(nodes, edges=""):
    return WorkGraph(
        nodes=[{"step": name} for name in nodes.split()], edges=[edge(e) for e in edges.split()]
    )


def org(nodes, edges=""):
    return OrgGraph(
        nodes=[f"org-{name}" for name in nodes.split()],
        edges=[edge(e, "org-") for e in edges.split()],
    )
