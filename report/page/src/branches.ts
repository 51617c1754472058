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

export class Branch {
  readonly graph: Graph;
  readonly parent: Branch | undefined;
  readonly frame: Label;
  readonly depth: number;
  /** The nodes that it merges. */
  readonly nodes: Node[] = [];
  /** When inverted, the innermost node that each of those was reached from. */
  readonly #origins: Node[] = [];
  readonly #amounts: number[];
  #children: Branch[] | undefined;

  /** Without a parent, the root of `graph`. */
  constructor(graph: Graph, parent?: Branch, frame: Label = -1) {
    this.graph = graph;
    this.parent = parent;
    this.frame = frame;
    this.depth = parent ? parent.depth + 1 : 0;
    this.#amounts = graph.measures.map((measure) => (parent ? 0 : measure.all));
  }

  amount(side: number): number {
    return this.#amounts[side] ?? 0;
  }

  get children(): Branch[] {
    this.#children ??= this.#merge();
    return this.#children;
  }

  #merge(): Branch[] {
    const { paths, measures, inverted, twins } = this.graph;
    const children = new Map<Label, Branch>();
    const add = (node: Node, origin: Node) => {
      let child: Branch | undefined;
      for (let side = 0; side < measures.length; side++) {
        const amount = (inverted ? measures[side]?.own(origin) : measures[side]?.total(node)) ?? 0;
        if (amount === 0) continue;
        const frame = twins[paths.frame(node)] ?? -1;
        child = children.get(frame) ?? new Branch(this.graph, this, frame);
        children.set(frame, child);
        child.#amounts[side] = child.amount(side) + amount;
      }
      if (!child) return;
      child.nodes.push(node);
      if (inverted) child.#origins.push(origin);
    };
    if (!inverted) {
      for (const node of this.parent ? this.nodes : [-1]) paths.forEachChild(node, (child) => add(child, -1));
    } else if (this.parent) {
      this.nodes.forEach((node, at) => {
        if (paths.parent(node) >= 0) add(paths.parent(node), this.#origins[at] ?? -1);
      });
    } else {
      for (let node = 0; node < paths.length; node++) add(node, node);
    }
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
