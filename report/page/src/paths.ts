// The call paths of the chosen tracks, laid end to end. Nothing is merged until a view asks for it.

import { type Label, type Metric, type Packed, type Track, unpackInto } from "./data.ts";

/** A position in `Paths`, depth first. */
export type Node = number;

/** One metric of one side, in a mean run. */
export interface Measure {
  own(node: Node): number;
  total(node: Node): number;
  all: number;
}

export class Paths {
  readonly length: number;
  readonly sides: number;
  readonly #frames: Uint32Array;
  readonly #parents: Int32Array;
  readonly #ends: Uint32Array;
  readonly #tracks: Track[];
  readonly #runs: number;
  readonly #measures = new Map<string, Measure>();

  constructor(tracks: Track[], runs: number, sides: number) {
    this.#tracks = tracks;
    this.#runs = runs;
    this.length = tracks.reduce((sum, track) => sum + track.length, 0);
    this.sides = sides;
    this.#frames = this.#column(new Uint32Array(this.length), 0, (track) => track.frames);
    this.#parents = new Int32Array(this.length);
    this.#ends = new Uint32Array(this.length).fill(this.length);
    const depths = this.#column(new Uint32Array(this.length), 0, (track) => track.depths);
    for (let node = 0; node < this.length; node++) {
      // The node before it, and that one's callers, end here until one is shallower.
      let open = node - 1;
      for (; open >= 0 && (depths[open] ?? 0) >= (depths[node] ?? 0); open = this.parent(open))
        this.#ends[open] = node;
      this.#parents[node] = open;
    }
  }

  /** Fills `target` from `at` on with one column of each track. */
  #column<T extends Uint32Array | Float64Array>(target: T, at: number, pick: (track: Track) => Packed): T {
    for (const track of this.#tracks) {
      unpackInto(target, at, pick(track));
      at += track.length;
    }
    return target;
  }

  frame(node: Node): Label {
    return this.#frames[node] ?? -1;
  }

  /** Its caller, or -1, which stands above all roots. */
  parent(node: Node): Node {
    return this.#parents[node] ?? -1;
  }

  /** The first node after it that is not below it. */
  end(node: Node): Node {
    return this.#ends[node] ?? this.length;
  }

  forEachChild(node: Node, visit: (child: Node) => void): void {
    for (let child = node + 1, end = this.end(node); child < end; child = this.end(child)) visit(child);
  }

  /** `side` is the last unless given: after, in a diff. */
  measure(metric: Metric, side = this.sides - 1): Measure {
    const key = `${metric} ${side}`;
    const measure = this.#measures.get(key) ?? this.#sum(metric, side);
    this.#measures.set(key, measure);
    return measure;
  }

  /** The metric on each side. */
  measures(metric: Metric): Measure[] {
    return Array.from({ length: this.sides }, (_, side) => this.measure(metric, side));
  }

  /** A subtree is one run of nodes, so its total is the difference of two running sums. */
  #sum(metric: Metric, side: number): Measure {
    const sums = this.#column(
      new Float64Array(this.length + 1),
      1,
      (track) => track.sides[side]?.[metric] ?? "",
    );
    for (let node = 0; node < this.length; node++) sums[node + 1] = (sums[node + 1] ?? 0) + (sums[node] ?? 0);
    const between = (from: Node, to: Node) => ((sums[to] ?? 0) - (sums[from] ?? 0)) / this.#runs;
    return {
      own: (at) => between(at, at + 1),
      total: (at) => between(at, this.end(at)),
      all: between(0, this.length),
    };
  }

  /** The amount on the paths that pass through a frame that is `wanted`. */
  through(wanted: (frame: Label) => boolean, measure: Measure): number {
    let sum = 0;
    for (let node = 0; node < this.length; node++) {
      if (!wanted(this.frame(node))) continue;
      sum += measure.total(node);
      node = this.end(node) - 1;
    }
    return sum;
  }
}
