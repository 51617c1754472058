// What the page is given. `report/src/formats/html/data.rs` states the same shapes, and explains them.

/** A position in `Page.labels`. */
export type Label = number;
export type Metric = "time" | "calls" | "objects" | "bytes";
export type TableName = "methods" | "sites";

export interface Page {
  title: string;
  extents: string[];
  tiles: { title: string; figure: string; detail: string }[];
  findings: Finding[];
  labels: string[];
  runs: number;
  tracks: Track[];
  methods: Table;
  sites: Table;
  timelines: Timeline[];
  coverage: Covered[] | null;
  facts: { title: string; rows: [name: string, value: string][] }[];
  remarks: string[];
}

export interface Finding {
  title: string;
  sentence: string;
  items: {
    name: string;
    detail: string;
    figure: string;
    weight: number;
    note: string | null;
    link: Link | null;
    inside: Step[];
  }[];
}

export interface Step {
  name: string;
  depth: number;
  detail: string;
  figure: string;
}

export interface Link {
  table: TableName;
  row: number;
}

export interface Track {
  process: string;
  thread: string;
  spans: string[];
  length: number;
  depths: Packed;
  frames: Packed;
  sides: Record<Metric, Packed>[];
}

/** Numbers as LEB128 in Base64. */
export type Packed = string;

export interface Table {
  columns: [Column, ...Column[]];
  rows: Row[];
}

export type Column = [title: string, metric: Metric, role: Role];
export type Role = "own" | "total" | "before" | "change" | "totalChange";

export interface Row {
  method: Label;
  site?: Label;
  line?: number;
  mark?: "~" | "≥";
  tag?: string;
  figures: number[];
  suffixes?: string[];
}

export interface Timeline {
  title: string;
  process: string;
  duration: number;
  heap: [time: number, bytes: number][];
  lanes: Lane[];
}

export interface Lane {
  title: string;
  tid: number | null;
  slices: Slice[];
}

export type Slice = [label: Label, start: number, duration: number, depth: number, unfinished: boolean];

export interface Covered {
  label: Label;
  counts: [lines: Ratio, blocks: Ratio, methods: Ratio];
  missed?: string;
  members?: Covered[];
}

export type Ratio = [ran: number, total: number];

/** Unpacks gzipped JSON in Base64. */
export function unpack(text: string): Promise<Page> {
  const packed = new Blob([Uint8Array.fromBase64(text)]).stream();
  return new Response(packed.pipeThrough(new DecompressionStream("gzip"))).json();
}

/** Reads numbers into `target`, from the position `at`. */
export function unpackInto(target: Uint32Array | Float64Array, at: number, packed: Packed): void {
  const bytes = Uint8Array.fromBase64(packed);
  for (let next = 0, value = 0, scale = 1; next < bytes.length; next++) {
    const byte = bytes[next] ?? 0;
    value += (byte & 127) * scale;
    scale *= 128;
    if (byte < 128) {
      target[at++] = value;
      value = 0;
      scale = 1;
    }
  }
}

export function isChange(role: Role): boolean {
  return role === "change" || role === "totalChange";
}

export function isDiff(page: Page): boolean {
  return page.extents.length === 2;
}
