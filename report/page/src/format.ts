// Numbers and names as people read them. The units are those of `report/src/units.rs`.

import type { Metric } from "./data.ts";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** Three digits, in the first unit that they fit. */
function scaled(amount: number, step: number, units: string[]): string {
  let [value, unit] = [amount, 0];
  while (value >= step - 0.5 && unit + 1 < units.length) [value, unit] = [value / step, unit + 1];
  return `${value.toFixed(unit === 0 ? 0 : Number(value < 99.95) + Number(value < 9.995))} ${units[unit]}`;
}

export function amount(value: number, metric: Metric): string {
  if (metric === "time") return scaled(value, 1000, ["ns", "µs", "ms", "s"]);
  if (metric === "bytes") return scaled(value, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
  return whole.format(value);
}

export function change(value: number, metric: Metric): string {
  return value === 0 ? "=" : (value > 0 ? "+" : "-") + amount(Math.abs(value), metric);
}

export function share(part: number, all: number): string {
  return `${(all > 0 ? (100 * part) / all : 0).toFixed(1)}%`;
}

export function isMethod(name: string): boolean {
  return name.endsWith(")");
}

/** Cuts `a.b.Class.method(int)` into `a.b.`, `Class.method` and `(int)`, and a type likewise. */
export function parts(name: string): [prefix: string, core: string, suffix: string] {
  const open = isMethod(name) ? name.lastIndexOf("(") : -1;
  const end = open < 0 ? name.length : open;
  const dot = name.lastIndexOf(".", end);
  const start = (open < 0 ? dot : name.lastIndexOf(".", dot - 1)) + 1;
  return [name.slice(0, start), name.slice(start, end), name.slice(end)];
}

/** Cuts `Class.method` into `Class` and `.method`. A type has no second part. */
export function halves(core: string): [owner: string, member: string] {
  const dot = core.includes(".") ? core.indexOf(".") : core.length;
  return [core.slice(0, dot), core.slice(dot)];
}

/** A hue that the methods of one package share. */
export function hue(name: string): number {
  let hash = 0;
  for (const letter of parts(name)[0]) hash = Math.imul(hash ^ letter.charCodeAt(0), 0x9e3779b1) >>> 8;
  return 160 + (hash % 150);
}
