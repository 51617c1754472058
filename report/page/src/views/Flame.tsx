// The flame graph, its inverse, and the differential one.

import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { type Box, Branch, layOut } from "../branches.ts";
import { isDiff, type Metric } from "../data.ts";
import { amount, change, share } from "../format.ts";
import type { Scope, Search } from "../scope.ts";
import { Choice, caption, fill, percent, useWidth } from "./parts.tsx";

const ROW_PX = 22;
const NARROWEST_PX = 3;

export function Flame({ scope, found }: { scope: Scope; found: Search }) {
  const { page, paths } = scope;
  const [metric, setMetric] = useState<Metric>(() => (paths.measure("time").all > 0 ? "time" : "bytes"));
  const [inverted, setInverted] = useState(false);
  const [side, setSide] = useState(paths.sides - 1);
  const twins = useMemo(() => twinsOf(page.labels), [page]);
  const root = useMemo(
    () => new Branch({ paths, measures: paths.measures(metric), inverted, twins }),
    [paths, metric, inverted, twins],
  );
  const [zoomed, zoom] = useState(root);
  const focus = zoomed.graph === root.graph && zoomed.amount(side) > 0 ? zoomed : root;
  const matched = useMemo(
    () => found && paths.through(found, paths.measure(metric, side)),
    [found, paths, metric, side],
  );
  return (
    <>
      <div class="tools">
        <Choice<Metric>
          label="Metric"
          options={[
            ["Time", "time"],
            ["Objects", "objects"],
            ["Bytes", "bytes"],
          ]}
          value={metric}
          onChange={setMetric}
        />
        <Choice
          label="Direction"
          options={[
            ["Top down", false],
            ["Inverted", true],
          ]}
          value={inverted}
          onChange={setInverted}
        />
        {isDiff(page) && (
          <Choice
            label="Widths"
            options={[
              ["Before", 0],
              ["After", 1],
            ]}
            value={side}
            onChange={setSide}
          />
        )}
        {focus !== root && (
          <button type="button" onClick={() => zoom(root)}>
            Reset zoom
          </button>
        )}
        <p>
          {matched !== undefined && <mark>{share(matched, root.amount(side))} matches</mark>}
          {isDiff(page) && (
            <>
              <span class="key grew">grew</span> <span class="key shrank">shrank</span>
            </>
          )}
          {page.runs > 1 && `Mean of ${page.runs} runs. `}Click a frame to zoom.
        </p>
      </div>
      {root.amount(side) > 0 ? (
        <Boxes {...{ scope, found, root, focus, zoom, side, metric }} />
      ) : (
        <p class="empty">Nothing of this kind was recorded here.</p>
      )}
    </>
  );
}

interface BoxesProps {
  scope: Scope;
  found: Search;
  root: Branch;
  focus: Branch;
  zoom(branch: Branch): void;
  side: number;
  metric: Metric;
}

function Boxes({ scope, found, root, focus, zoom, side, metric }: BoxesProps) {
  const [element, pixels] = useWidth();
  const boxes = useMemo(
    () => (pixels ? layOut(focus, side, NARROWEST_PX / pixels) : []),
    [focus, side, pixels],
  );
  const [pointed, point] = useState<Box | undefined>(undefined);
  const current = pointed && boxes.includes(pointed) ? pointed : boxes[focus.depth];

  // Zooming replaces the buttons, which must not drop the keyboard's place.
  const focusOn = (at: number) => (element.current?.children[at] as HTMLElement | undefined)?.focus();
  useLayoutEffect(() => {
    if (
      element.current?.contains(document.activeElement) ||
      (pointed && document.activeElement === document.body)
    ) {
      focusOn(focus.depth);
    }
  }, [focus]);

  const drawn = useMemo(() => {
    const onKeyDown = (event: KeyboardEvent, from: Box) => {
      if (event.key === "Escape") zoom(root);
      const next = step(boxes, from, event.key);
      if (!next) return;
      event.preventDefault();
      focusOn(boxes.indexOf(next));
    };
    return boxes.map((box, at) => {
      const { branch, left, width, hidden } = box;
      const text = scope.text(branch.frame);
      const label = hidden ? `${amount(hidden, "calls")} narrower` : text;
      const match = found && (!hidden && found(branch.frame) ? "match" : "faint");
      const colour = isDiff(scope.page) ? shade(branch) : branch.parent ? fill(text) : "var(--neutral)";
      return (
        <button
          type="button"
          key={at}
          class={`box ${match ?? (branch.depth < focus.depth ? "faint" : "")} ${hidden ? "rest" : ""}`}
          style={{
            left: percent(left),
            width: percent(width),
            top: `${branch.depth * ROW_PX}px`,
            "--fill": colour,
          }}
          tabIndex={branch === focus ? 0 : -1}
          aria-label={label}
          onClick={() => zoom(hidden ? (branch.parent ?? root) : branch)}
          onPointerEnter={() => point(box)}
          onFocus={() => point(box)}
          onKeyDown={(event) => onKeyDown(event, box)}
        >
          {caption(label, width * pixels)}
        </button>
      );
    });
  }, [boxes, found]);
  return (
    <>
      <div
        class="flame"
        ref={element}
        style={{ height: `${((boxes.at(-1)?.branch.depth ?? 0) + 1) * ROW_PX}px` }}
      >
        {drawn}
      </div>
      {current && (
        <output class="status">
          <b>
            {current.hidden
              ? `${amount(current.hidden, "calls")} frames too narrow to draw`
              : scope.text(current.branch.frame)}
          </b>
          <span>
            {current.hidden
              ? amount(current.width * focus.amount(side), metric)
              : describe(current.branch, root, metric)}
          </span>
        </output>
      )}
    </>
  );
}

function twinsOf(labels: string[]): Uint32Array {
  const first = new Map<string, number>();
  for (const [label, text] of labels.entries()) if (!first.has(text)) first.set(text, label);
  return Uint32Array.from(labels, (text) => first.get(text) ?? 0);
}

/** The box that an arrow key leads to. */
function step(boxes: Box[], from: Box, key: string): Box | undefined {
  const level = boxes.filter((box) => box.branch.depth === from.branch.depth);
  switch (key) {
    case "ArrowUp":
      return boxes.find((box) => box.branch === from.branch.parent);
    case "ArrowDown":
      return boxes.find((box) => box.branch.parent === from.branch);
    case "ArrowLeft":
      return level[level.indexOf(from) - 1];
    case "ArrowRight":
      return level[level.indexOf(from) + 1];
    default:
      return undefined;
  }
}

/** Red for growth and blue for shrinking, at full strength once a branch has doubled or halved. */
function shade(branch: Branch): string {
  const [before, after] = [branch.amount(0), branch.amount(1)];
  const strength = Math.min(1, (2 * Math.abs(after - before)) / Math.max(before, after));
  return `color-mix(in oklab, var(--${after > before ? "grew" : "shrank"}-box) ${percent(strength)}, var(--neutral))`;
}

function describe(branch: Branch, root: Branch, metric: Metric): string {
  const { paths, inverted } = branch.graph;
  const first = branch.amount(0);
  if (paths.sides === 2) {
    const after = branch.amount(1);
    return `${amount(first, metric)} → ${amount(after, metric)} · ${change(after - first, metric)}`;
  }
  const figures = [amount(first, metric), share(first, root.amount(0))];
  if (metric === "time" && !inverted && branch.parent) {
    const own = (of: Metric) => {
      const measure = paths.measure(of);
      let sum = 0;
      branch.forEachNode((node) => {
        sum += measure.own(node);
      });
      return amount(sum, of);
    };
    figures.push(`self ${own("time")}`, `calls ${own("calls")}`);
  }
  return figures.join(" · ");
}
