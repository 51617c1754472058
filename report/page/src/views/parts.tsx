// Small pieces that several views use.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { hue, isMethod, parts } from "../format.ts";

/** A method or type with its own name first, so that a narrow place cuts off only the package. */
export function Name({ text, line }: { text: string; line?: number | undefined }) {
  const [prefix, core] = parts(text);
  return (
    <span class="name" title={text}>
      <b>{line === undefined ? core : `${core}:${line}`}</b> <small>{prefix.slice(0, -1)}</small>
    </span>
  );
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
    addEventListener("resize", measure);
    return () => removeEventListener("resize", measure);
  }, []);
  return [element, width] as const;
}
