// What the filters and the search box leave of the page.

import { isDiff, type Label, type Page, type Track } from "./data.ts";
import { Paths } from "./paths.ts";

export const FILTERS = {
  process: { all: "All processes", names: (track: Track) => [track.process] },
  thread: { all: "All threads", names: (track: Track) => [track.thread] },
  span: { all: "All spans", names: (track: Track) => track.spans },
};
export type FilterName = keyof typeof FILTERS;
export const FILTER_NAMES = Object.keys(FILTERS) as FilterName[];
export type Filters = { [name in FilterName]?: string | undefined };

export class Scope {
  readonly page: Page;
  readonly filters: Filters;
  readonly isFiltered: boolean;
  #paths: Paths | undefined;

  constructor(page: Page, filters: Filters) {
    this.page = page;
    this.filters = filters;
    this.isFiltered = Object.values(filters).some((name) => name !== undefined);
  }

  /** Whether a filter lets through something with these names. */
  allows(filter: FilterName, names: string[]): boolean {
    const wanted = this.filters[filter];
    return wanted === undefined || names.includes(wanted);
  }

  get paths(): Paths {
    const chosen = (track: Track) =>
      FILTER_NAMES.every((name) => this.allows(name, FILTERS[name].names(track)));
    this.#paths ??= new Paths(this.page.tracks.filter(chosen), this.page.runs, isDiff(this.page) ? 2 : 1);
    return this.#paths;
  }

  text(label: Label): string {
    return this.page.labels[label] ?? "All";
  }
}

/** Whether a label has the words searched for; or nothing, if there are none. */
export type Search = ((label: Label) => boolean) | undefined;

export function search(labels: string[], query: string): Search {
  const words = query.toLowerCase().match(/\S+/g);
  if (!words) return undefined;
  const found = labels.map((label) => words.every((word) => label.toLowerCase().includes(word)));
  return (label) => found[label] ?? false;
}
