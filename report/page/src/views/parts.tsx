// Small pieces that several views use.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { halves, hue, isMethod, parts } from "../format.ts";

interface NameProps {
  text: string;
  line?: number | undefined;
  /** Tells overloads apart. */
  withParameters?: boolean;
}

/** A method or type. A narrow place cuts off its package first, then its class, and its own name last. */
export function Name({ text, line, withParameters }: NameProps) {
  const [prefix, core, parameters] = parts(text);
  const [owner, member] = halves(core);
  return (
    <span class="name" title={text}>
      <b>
        <span>{owner}</span>
        <span>{line === undefined ? member : `${member}:${line}`}</span>
      </b>
      <small>
        {withParameters && parameters.replaceAll(/[^(,]*\./g, "")} {prefix.slice(0, -1)}
      </small>
    </span>
  );
}

/** What to write in a box of `pixels`: a method with its class if both fit, and else without. */
export function caption(name: string, pixels: number): string {
  const LETTER_PX = 6.5;
  if (pixels < 5 * LETTER_PX) return "";
  const core = parts(name)[1];
  const [, member] = halves(core);
  return core.length * LETTER_PX > pixels && /^\.\w/.test(member) ? member.slice(1) : core;
}

interface ChoiceProps<T> {
  label: string;
  options: [title: string, value: T][];
  value: T;
  onChange(value: T): void;
}

export function Choice<T>({ label, options, value, onChange }: ChoiceProps<T>) {
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(([title, option]) => (
        <button type="button" key={title} aria-pressed={option === value} onClick={() => onChange(option)}>
          {title}
        </button>
      ))}
    </fieldset>
  );
}

/** A line of a list, over a bar that is `fraction` of its width. */
export function Entry(props: {
  fraction: number;
  figure: string;
  /** What goes under the line. */
  below?: ComponentChildren;
  onClick: (() => void) | undefined;
  children: ComponentChildren;
}) {
  return (
    <li>
      <button type="button" class="entry" disabled={!props.onClick} onClick={props.onClick}>
        <span class="what">{props.children}</span>
        <span class={`figure ${trend(props.figure)}`}>{props.figure}</span>
        <span class={`bar ${trend(props.figure)}`} style={{ width: percent(props.fraction) }} />
      </button>
      {props.below}
    </li>
  );
}

/** The class of a figure that is a change. */
export function trend(figure: string): string {
  return { "+": "grew", "-": "shrank" }[figure.charAt(0)] ?? "";
}

export function percent(fraction: number): string {
  return `${100 * fraction}%`;
}

/** The background of a frame's box. */
export function fill(name: string): string {
  if (name.startsWith("[")) return "var(--neutral)";
  const tone = isMethod(name) ? hue(name) : 80;
  return `light-dark(oklch(0.86 0.075 ${tone}), oklch(0.44 0.08 ${tone}))`;
}

/** A reference for an element, and its width in pixels. */
export function useWidth() {
  const element = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setWidth(element.current?.clientWidth ?? 0);
    measure();
    // Measuring in the next frame keeps a scroll bar that comes or goes from starting a loop.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(element.current as Element);
    return () => observer.disconnect();
  }, []);
  return [element, width] as const;
}
