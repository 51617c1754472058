// A flame graph's tree. A branch merges its children when first drawn, so the cost follows what is on screen.

import type { Label } from "./data.ts";
import type { Measure, Node, Paths } from "./paths.ts";

export interface Graph {
  paths: Paths;
  /** One metric, on each side. */
  measures: Measure[];
  /** Whether it grows from the innermost frames towards their callers. */
  inverted: boolean;
  /** For each label, the first with the same text, so that the sites of one type merge. */
  twins: Uint32Array;
}

/** The nodes below a branch. Each child's are a chain, which spares a million paths as many small arrays. */
interface Chains {
  nodes: Int32Array;
  /** When inverted, the innermost node that each was reached from. */
  origins: Int32Array;
  /** For each, the one before it in its chain, or -1. */
  previous: Int32Array;
}

export class Branch {
  readonly graph: Graph;
  readonly parent: Branch | undefined;
  readonly frame: Label;
  readonly depth: number;
  /** Its amount on the first side and, in a diff, on the second. */
  #first = 0;
  #second = 0;
  /** The end of its chain among its parent's. */
  #last = -1;
  #chains: Chains | undefined;
  #children: Branch[] | undefined;

  /** Without a parent, the root of `graph`. */
  constructor(graph: Graph, parent?: Branch, frame: Label = -1) {
    this.graph = graph;
    this.parent = parent;
    this.frame = frame;
    this.depth = parent ? parent.depth + 1 : 0;
    if (!parent) [this.#first = 0, this.#second = 0] = graph.measures.map((measure) => measure.all);
  }

  amount(side: number): number {
    return side === 0 ? this.#first : this.#second;
  }

  get children(): Branch[] {
    this.#children ??= this.#merge();
    return this.#children;
  }

  /** Visits the nodes that it merges. */
  forEachNode(visit: (node: Node, origin: Node) => void): void {
    if (!this.parent) return;
    const chains = this.parent.#chains;
    for (let at = this.#last; chains && at >= 0; at = chains.previous[at] ?? -1) {
      visit(chains.nodes[at] ?? -1, chains.origins[at] ?? -1);
    }
  }

  /** The nodes that its children merge, and their origins. */
  #below(): [Int32Array, Int32Array] {
    const { paths, inverted } = this.graph;
    if (inverted && !this.parent) {
      const all = new Int32Array(paths.length).map((_, node) => node);
      return [all, all];
    }
    const [nodes, origins]: [Node[], Node[]] = [[], []];
    const addChildren = (node: Node) => paths.forEachChild(node, (child) => nodes.push(child));
    const addCaller = (node: Node, origin: Node) => {
      if (paths.parent(node) < 0) return;
      nodes.push(paths.parent(node));
      origins.push(origin);
    };
    if (this.parent) this.forEachNode(inverted ? addCaller : addChildren);
    else addChildren(-1);
    return [new Int32Array(nodes), new Int32Array(origins)];
  }

  #merge(): Branch[] {
    const { paths, measures, inverted, twins } = this.graph;
    const [nodes, origins] = this.#below();
    const previous = new Int32Array(nodes.length);
    const children = new Map<Label, Branch>();
    const amountAt = (measure: Measure | undefined, at: number) =>
      (inverted ? measure?.own(origins[at] ?? -1) : measure?.total(nodes[at] ?? -1)) ?? 0;
    for (let at = 0; at < nodes.length; at++) {
      const first = amountAt(measures[0], at);
      const second = amountAt(measures[1], at);
      // Top down, a node without time must stay, since it may have calls.
      if (inverted && first + second === 0) continue;
      const frame = twins[paths.frame(nodes[at] ?? -1)] ?? -1;
      let child = children.get(frame);
      if (!child) {
        child = new Branch(this.graph, this, frame);
        children.set(frame, child);
      }
      child.#first += first;
      child.#second += second;
      previous[at] = child.#last;
      child.#last = at;
    }
    this.#chains = { nodes, origins, previous };
    return [...children.values()];
  }
}

/** Where a branch is drawn, as fractions of the width. With `hidden`, it stands for that many narrow children. */
export interface Box {
  branch: Branch;
  left: number;
  width: number;
  hidden?: number;
}

/** The boxes of `focus`, its callers and all below it that are at least `narrowest`, level by level. */
export function layOut(focus: Branch, side: number, narrowest: number): Box[] {
  const boxes: Box[] = [];
  for (let branch: Branch | undefined = focus; branch; branch = branch.parent) {
    boxes.push({ branch, left: 0, width: 1 });
  }
  boxes.reverse();
  const scale = 1 / (focus.amount(side) || Number.POSITIVE_INFINITY);
  // The loop goes on over the boxes that it adds.
  for (const box of boxes) {
    if (box.hidden || box.branch.depth < focus.depth) continue;
    const widthOf = (branch: Branch) => branch.amount(side) * scale;
    const { wide = [], narrow = [] } = Object.groupBy(
      box.branch.children.filter((child) => widthOf(child) > 0),
      (child) => (widthOf(child) >= narrowest ? "wide" : "narrow"),
    );
    let left = box.left;
    for (const branch of wide.sort((a, b) => widthOf(b) - widthOf(a))) {
      boxes.push({ branch, left, width: widthOf(branch) });
      left += widthOf(branch);
    }
    const width = narrow.reduce((sum, branch) => sum + widthOf(branch), 0);
    if (narrow[0] && width >= narrowest)
      boxes.push({ branch: narrow[0], left, width, hidden: narrow.length });
  }
  return boxes;
}
