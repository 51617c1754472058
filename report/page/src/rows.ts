// A table's figures, and a row's callers and callees, worked out from call paths.

import { isChange, type Label, type Metric, type Row, type Table } from "./data.ts";
import type { Measure, Node, Paths } from "./paths.ts";

/** The rows that occur in `paths`, with the figures that they have there. */
export function recount({ columns, rows }: Table, paths: Paths, labels: number): Row[] {
  const add = (measure: Measure, withCallees: boolean) => {
    const [sum, countedUntil] = [new Float64Array(labels), new Uint32Array(labels)];
    for (let node = 0; node < paths.length; node++) {
      const frame = paths.frame(node);
      if (!withCallees) {
        sum[frame] = (sum[frame] ?? 0) + measure.own(node);
      } else if (node >= (countedUntil[frame] ?? 0)) {
        // A recursive method counts only in its outermost frame.
        sum[frame] = (sum[frame] ?? 0) + measure.total(node);
        countedUntil[frame] = paths.end(node);
      }
    }
    return sum;
  };
  const sums = columns.map(([, metric, role]) => {
    const side = (at?: number) => add(paths.measure(metric, at), role.startsWith("total"));
    if (!isChange(role)) return side(role === "before" ? 0 : undefined);
    const before = side(0);
    return side(1).map((after, label) => after - (before[label] ?? 0));
  });
  return rows
    .map((row) => ({ ...row, figures: sums.map((sum) => sum[row.site ?? row.method] ?? 0), suffixes: [] }))
    .filter((row) => row.figures.some((figure) => figure !== 0));
}

export interface Neighbour {
  frame: Label;
  /** What passes between it and the row, on each side. */
  amounts: number[];
  countedUntil: Node;
}

/** Its amount or, in a diff, the size of its change. */
export function weight({ amounts: [first = 0, after = 0] }: Neighbour): number {
  return Math.abs(after - first);
}

/** Who calls a row, and whom it calls, heaviest first. A site's callers are those of its method. */
export function neighbours(
  row: Row,
  paths: Paths,
  metric: Metric,
): Record<"callers" | "callees", Neighbour[]> {
  const measures = paths.measures(metric);
  const [callers, callees] = [new Map<Label, Neighbour>(), new Map<Label, Neighbour>()];
  const add = (all: Map<Label, Neighbour>, frame: Label, node: Node) => {
    const { amounts, countedUntil } = all.get(frame) ?? { amounts: [], countedUntil: 0 };
    if (frame < 0 || node < countedUntil) return;
    const sums = measures.map((measure, side) => (amounts[side] ?? 0) + measure.total(node));
    all.set(frame, { frame, amounts: sums, countedUntil: paths.end(node) });
  };
  for (let node = 0; node < paths.length; node++) {
    if (paths.frame(node) !== row.method) continue;
    const caller = paths.frame(paths.parent(node));
    if (row.site === undefined) add(callers, caller, node);
    paths.forEachChild(node, (child) => {
      if (row.site === undefined) add(callees, paths.frame(child), child);
      else if (paths.frame(child) === row.site) add(callers, caller, child);
    });
  }

  const sorted = (all: Map<Label, Neighbour>) =>
    [...all.values()].filter((one) => Math.max(...one.amounts) > 0).sort((a, b) => weight(b) - weight(a));
  return { callers: sorted(callers), callees: sorted(callees) };
}
