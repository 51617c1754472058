// The frame of the page: title, tabs, search and filters.

import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { isDiff, type Link, type Page, type Row } from "../data.ts";
import { FILTER_NAMES, FILTERS, type FilterName, type Filters, Scope, search } from "../scope.ts";
import { Coverage } from "./Coverage.tsx";
import { Flame } from "./Flame.tsx";
import { Overview } from "./Overview.tsx";
import { Rows } from "./Rows.tsx";
import { Timelines } from "./Timeline.tsx";

const TABS = {
  findings: "Findings",
  flame: "Flame graph",
  methods: "Methods",
  sites: "Allocations",
  timeline: "Timeline",
  coverage: "Coverage",
};

function hasTab(page: Page, name: string): boolean {
  if (name === "coverage") return page.coverage !== null;
  if (name === "timeline") return !isDiff(page);
  return name === "findings" || page.coverage === null || page.tracks.length > 0;
}

export function App({ page }: { page: Page }) {
  const tabs = Object.entries(TABS).filter(([name]) => hasTab(page, name));
  const [hash, setHash] = useState(location.hash);
  const tab = tabs.find(([name]) => `#${name}` === hash)?.[0] ?? "findings";
  const [query, setQuery] = useState("");
  const [filters, setFilters] = useState<Filters>({});
  const [selected, select] = useState<Row | undefined>(undefined);
  const scope = useMemo(() => new Scope(page, filters), [page, filters]);
  const found = useMemo(() => search(page.labels, query), [page, query]);
  const searchBox = useRef<HTMLInputElement>(null);

  useEffect(() => {
    window.onhashchange = () => setHash(location.hash);
    window.onkeydown = (event) => {
      const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      const numbered = tabs[Number(event.key) - 1];
      if (numbered) location.hash = numbered[0];
      if (event.key === "/") {
        event.preventDefault();
        searchBox.current?.select();
      }
    };
  }, [tabs]);

  const follow = ({ table, row }: Link) => {
    setQuery("");
    setFilters({});
    select(page[table].rows[row]);
    location.hash = table;
  };
  const onSearch = (text: string) => {
    setQuery(text);
    if (tab === "findings") location.hash = hasTab(page, "methods") ? "methods" : "coverage";
  };
  return (
    <>
      <header>
        <div class="title">
          <h1>{page.title}</h1>
          <p>{page.extents.join(" · ")}</p>
        </div>
        <button
          type="button"
          class="theme"
          aria-label="Switch between light and dark"
          onClick={switchTheme}
        />
        <nav>
          {tabs.map(([name, title]) => (
            <a key={name} href={`#${name}`} aria-current={name === tab ? "page" : undefined}>
              {title}
            </a>
          ))}
        </nav>
        <search>
          {tab !== "findings" &&
            tab !== "coverage" &&
            FILTER_NAMES.map((name) => <Filter key={name} name={name} scope={scope} onChange={setFilters} />)}
          <input
            ref={searchBox}
            type="search"
            aria-label="Search"
            placeholder="Search methods and types  /"
            value={query}
            onInput={(event) => onSearch(event.currentTarget.value)}
          />
        </search>
      </header>
      <main>
        {tab === "findings" && <Overview page={page} follow={follow} />}
        {tab === "flame" && <Flame scope={scope} found={found} />}
        {(tab === "methods" || tab === "sites") && (
          <Rows key={tab} table={tab} scope={scope} found={found} selected={selected} select={select} />
        )}
        {tab === "timeline" && <Timelines scope={scope} found={found} />}
        {tab === "coverage" && <Coverage scope={scope} found={found} />}
      </main>
    </>
  );
}

function Filter({
  name,
  scope,
  onChange,
}: {
  name: FilterName;
  scope: Scope;
  onChange(filters: Filters): void;
}) {
  const { tracks } = scope.page;
  const options = [...new Set(tracks.flatMap(FILTERS[name].names))].sort();
  const changesNothing = options.every((option) =>
    tracks.every((all) => FILTERS[name].names(all).includes(option)),
  );
  if (changesNothing) return null;
  return (
    <select
      aria-label={name}
      onChange={(event) =>
        onChange({ ...scope.filters, [name]: options[event.currentTarget.selectedIndex - 1] })
      }
    >
      <option>{FILTERS[name].all}</option>
      {options.map((option) => (
        <option key={option} selected={option === scope.filters[name]}>
          {option}
        </option>
      ))}
    </select>
  );
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}
