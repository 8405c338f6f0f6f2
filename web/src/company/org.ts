import type { Company, OrgGraph, Schemas } from "@/api/types";

/** "Ready" and "failed" mean something else for a graph than for a node, and look different. */
export function orgStatus({ orgGraphStatus: status }: Company) {
  return status === "ready" ? "usable" : status === "failed" ? "unplanned" : status;
}

/** The rows of the API as a graph in the file format, which is what can be sent back. */
export function asGraph({ nodes, edges }: Schemas["OrgGraphView"]): OrgGraph {
  const roleOf = (id: string) => nodes.find((node) => node.id === id)?.roleName ?? id;
  return {
    nodes: nodes.map(({ roleName, workGraph, reportsTo }) => ({ roleName, workGraph, reportsTo })),
    edges: edges.map(({ from, to, condition, edgeKind, failReason }) => ({
      from: roleOf(from),
      to: roleOf(to),
      condition,
      edgeKind,
      failReason,
    })),
  };
}
