// One process over time: a lane for each thread, under those that belong to the whole process.

import { ticks } from "d3-array";
import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Lane, Slice, Timeline } from "../data.ts";
import { amount, isMethod } from "../format.ts";
import type { Scope, Search } from "../scope.ts";
import { Heap } from "./Heap.tsx";
import { caption, fill, useWidth } from "./parts.tsx";

const ROW_PX = 22;
/** Neighbours narrower than this are drawn as one. */
const NARROWEST_PX = 4;

export function Timelines({ scope, found }: { scope: Scope; found: Search }) {
  const timelines = scope.page.timelines.filter((timeline) => scope.allows("process", [timeline.process]));
  const [chosen, choose] = useState(0);
  const timeline = timelines[chosen] ?? timelines[0];
  if (!timeline) return <p class="empty">No process was recorded.</p>;
  const picker = timelines.length > 1 && (
    <select aria-label="Recording" onChange={(event) => choose(event.currentTarget.selectedIndex)}>
      {timelines.map((other) => (
        <option key={other.title} selected={other === timeline}>
          {other.title}
        </option>
      ))}
    </select>
  );
  return (
    <Lanes key={timeline.title} timeline={timeline} scope={scope} found={found}>
      {picker}
    </Lanes>
  );
}

interface Props {
  timeline: Timeline;
  scope: Scope;
  found: Search;
  children: preact.ComponentChildren;
}

function Lanes({ timeline, scope, found, children }: Props) {
  const [element, pixels] = useWidth();
  const [view, setView] = useState(zoomIdentity);
  const [pointed, point] = useState<Slice | undefined>(undefined);
  const duration = Math.max(timeline.duration, 1);
  const toPixel = (time: number) => view.applyX((time / duration) * pixels);
  const toTime = (pixel: number) => (view.invertX(pixel) / pixels) * duration;

  const behaviour = useMemo(() => zoom<HTMLDivElement, unknown>(), []);
  const target = () => select(element.current as HTMLDivElement);
  const show = (start: number, end: number) => {
    const scale = Math.max(1, duration / Math.max(end - start, 1));
    behaviour.transform(target(), zoomIdentity.scale(scale).translate((-start / duration) * pixels, 0));
    behaviour.translateBy(target(), 0, 0);
  };
  useLayoutEffect(() => {
    const bounds: [[number, number], [number, number]] = [
      [0, 0],
      [pixels, 0],
    ];
    behaviour
      .extent(bounds)
      .translateExtent(bounds)
      .scaleExtent([1, Math.max(1, duration / 10_000)])
      // The plain wheel and a single finger scroll the page.
      .filter((event) =>
        event.type === "wheel"
          ? event.ctrlKey || event.metaKey
          : event.type !== "touchstart" || event.touches.length > 1,
      )
      .wheelDelta((event) => -Math.max(-50, Math.min(50, event.deltaY)) / 100)
      .on("zoom", (event: D3ZoomEvent<HTMLDivElement, unknown>) => setView(event.transform));
    target().call(behaviour).on("dblclick.zoom", null);
    const spans = timeline.lanes.flatMap((lane) => (lane.tid === null ? lane.slices : []));
    const chosen = spans.filter(([label]) => scope.text(label) === scope.filters.span);
    show(
      chosen[0]?.[1] ?? 0,
      chosen.reduce((end, [, start, length]) => Math.max(end, start + length), 0) || duration,
    );
  }, [pixels, scope.filters.span]);

  const actions: [title: string, key: string, act: () => void][] = [
    ["Zoom in", "+", () => behaviour.scaleBy(target(), 2)],
    ["Zoom out", "-", () => behaviour.scaleBy(target(), 0.5)],
    ["Earlier", "ArrowLeft", () => behaviour.translateBy(target(), pixels / 4 / view.k, 0)],
    ["Later", "ArrowRight", () => behaviour.translateBy(target(), -pixels / 4 / view.k, 0)],
    ["Reset zoom", "Escape", () => show(0, duration)],
  ];
  const lanes = timeline.lanes.filter((lane) => lane.tid === null || scope.allows("thread", [lane.title]));
  const drawn = useMemo(
    () =>
      lanes.map((lane) => (
        <section key={`${lane.title} ${lane.tid}`} class="lane" aria-label={lane.title}>
          <h3>
            {lane.title} <small>{lane.tid}</small>
          </h3>
          <div
            style={{
              height: `${ROW_PX * lane.slices.reduce((rows, slice) => Math.max(rows, slice[3] + 1), 0)}px`,
            }}
          >
            {visible(lane, toPixel, pixels, found).map(({ slice, left, right, matches }, at) => {
              const [label, start, length, depth] = slice;
              const text = scope.text(label);
              return (
                <button
                  type="button"
                  key={at}
                  class={`box ${found ? (matches ? "match" : "faint") : ""}`}
                  style={{
                    left: `${left}px`,
                    width: `${Math.max(3, right - left)}px`,
                    top: `${depth * ROW_PX}px`,
                    "--fill": fill(text),
                  }}
                  tabIndex={-1}
                  aria-label={text}
                  onClick={() => show(start - length / 20, start + length * 1.05)}
                  onPointerEnter={() => point(slice)}
                >
                  {isMethod(text) ? caption(text, right - left) : right - left > 2 * NARROWEST_PX && text}
                </button>
              );
            })}
          </div>
        </section>
      )),
    [timeline, scope, found, view, pixels],
  );
  const isEmpty = lanes.length === 0 && timeline.heap.length === 0;
  const marks = pixels && !isEmpty ? ticks(toTime(0), toTime(pixels), Math.max(2, pixels / 140)) : [];
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the keys of the buttons within it
    <div onKeyDown={(event) => actions.find(([, key]) => key === event.key)?.[2]()}>
      <div class="tools">
        {children}
        <fieldset class="choice" aria-label="Zoom">
          {actions.map(([title, key, act]) => (
            <button type="button" key={key} onClick={act}>
              {title}
            </button>
          ))}
        </fieldset>
        <p>Only long calls are here, with the probes' cost. Drag to move; pinch or Ctrl+wheel to zoom.</p>
      </div>
      <div class="timeline" ref={element}>
        <div class="axis">
          {marks.map((time) => (
            <span key={time} style={{ left: `${toPixel(time)}px` }}>
              {moment(time, toTime(pixels))}
            </span>
          ))}
        </div>
        {timeline.heap.length > 0 && <Heap points={timeline.heap} toPixel={toPixel} pixels={pixels} />}
        {drawn}
        {lanes.length === 0 && <p class="empty">No call was long enough for the timeline.</p>}
      </div>
      {pointed && (
        <output class="status">
          <b>{scope.text(pointed[0])}</b>
          <span>
            {amount(pointed[2], "time")} · at {amount(pointed[1], "time")}
            {pointed[4] && " · had not ended"}
          </span>
        </output>
      )}
    </div>
  );
}

/** A time on the axis, with as many digits as it has. */
function moment(time: number, latest: number): string {
  return latest >= 2e9 ? `${time / 1e9} s` : `${time / 1e6} ms`;
}

interface Drawn {
  slice: Slice;
  left: number;
  right: number;
  matches: boolean;
}

/** The slices that are on screen, in pixels. A crowd of narrow ones takes the name of its first. */
function visible(lane: Lane, toPixel: (time: number) => number, pixels: number, found: Search): Drawn[] {
  const all: Drawn[] = [];
  const crowds: (Drawn | undefined)[] = [];
  for (const slice of lane.slices) {
    const [label, start, duration, depth] = slice;
    const [left, right] = [Math.max(0, toPixel(start)), Math.min(pixels, toPixel(start + duration))];
    if (right < left) continue;
    const [crowd, isNarrow, matches] = [crowds[depth], right - left < NARROWEST_PX, found?.(label) ?? false];
    if (crowd && isNarrow && left - crowd.right < 1 && right - crowd.left < 2 * NARROWEST_PX) {
      crowd.right = right;
      crowd.matches ||= matches;
    } else {
      all.push({ slice, left, right, matches });
      crowds[depth] = isNarrow ? all.at(-1) : undefined;
    }
  }
  return all;
}
