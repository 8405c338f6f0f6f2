/** What the canvas draws. Tasks, departments and steps all become these. */
export interface Drawing {
  nodes: Box[];
  edges: Wire[];
}

export interface Box {
  id: string;
  title: string;
  caption?: string;
  /** None in a graph that is not running. */
  status?: string;
  attempts?: number;
  /** The level below, in brief. */
  parts?: { name: string; status: string }[];
  /** Its title takes two lines. */
  tall?: boolean;
  /** It is the engine's own, such as the gate, and not a node of the graph. */
  fixed?: boolean;
  /** The rules that it breaks. */
  faults?: string[];
}

export interface Wire {
  from: string;
  to: string;
  fail?: boolean;
  backward?: boolean;
  label?: string;
  /** How often it was taken. */
  count?: number;
  faults?: string[];
}
