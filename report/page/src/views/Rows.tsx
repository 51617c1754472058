// The table of methods or of allocation sites, and the callers and callees of one row.

import { useMemo, useState } from "preact/hooks";
import { type Column, isChange, isDiff, type Metric, type Row, type TableName } from "../data.ts";
import { amount, change, parts } from "../format.ts";
import { type Neighbour, neighbours, recount, weight } from "../rows.ts";
import type { Scope, Search } from "../scope.ts";
import { Entry, Name, percent, trend } from "./parts.tsx";

const PAGE_ROWS = 100;
const MOST_NEIGHBOURS = 12;
const MARKS = {
  "~": "An estimate: the method is so hot that only some of its calls were timed",
  "≥": "Without the fields of a framework class",
};

interface Props {
  table: TableName;
  scope: Scope;
  found: Search;
  selected: Row | undefined;
  select(row: Row | undefined): void;
}

/** A column of figures by its position, or one of names. */
interface Order {
  by: number | "method" | "site";
  descending: boolean;
}

export function Rows({ table, scope, found, selected, select }: Props) {
  const { page } = scope;
  const { columns } = page[table];
  const [order, setOrder] = useState<Order>({ by: 0, descending: true });
  const [limit, setLimit] = useState(PAGE_ROWS);
  const all = useMemo(
    () => (scope.isFiltered ? recount(page[table], scope.paths, page.labels.length) : page[table].rows),
    [scope, table],
  );
  const rows = useMemo(
    () => sorted(found ? all.filter((row) => found(row.method) || found(row.site ?? -1)) : all, order, scope),
    [all, found, order],
  );
  const most = useMemo(
    () => all.reduce((max, row) => Math.max(max, Math.abs(row.figures[0] ?? 0)), 1),
    [all],
  );
  const isSelected = (row: Row) => row.method === selected?.method && row.site === selected.site;
  const detailed =
    selected && table === (selected.site === undefined ? "methods" : "sites") ? selected : undefined;

  const heading = (title: string, by: Order["by"]) => {
    const isFigure = typeof by === "number";
    const direction = order.descending ? "descending" : "ascending";
    return (
      <th key={title} class={isFigure ? "number" : by} aria-sort={order.by === by ? direction : undefined}>
        <button
          type="button"
          onClick={() => setOrder({ by, descending: order.by === by ? !order.descending : isFigure })}
        >
          {title}
        </button>
      </th>
    );
  };
  return (
    <div class="rows">
      <div class="card sheet">
        <table>
          <thead>
            <tr>
              {heading("Method", "method")}
              {table === "sites" && heading("Type", "site")}
              {columns.map(([title], at) => heading(title, at))}
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, limit).map((row) => (
              <tr
                key={`${row.method} ${row.site}`}
                class={isSelected(row) ? "selected" : ""}
                onClick={() => select(row)}
              >
                <td>
                  <button type="button" class="what" onKeyDown={moveFocus}>
                    <Name
                      text={scope.text(row.method)}
                      line={row.line}
                      withParameters={table === "methods"}
                    />
                    {row.tag && <span class="tag">{row.tag}</span>}
                  </button>
                  <span class="bar" style={{ width: percent(Math.abs(row.figures[0] ?? 0) / most) }} />
                </td>
                {row.site !== undefined && (
                  <td class="site">
                    {" "}
                    <Name text={scope.text(row.site)} />
                  </td>
                )}
                {columns.map((column, at) => (
                  <Figure
                    key={column[0]}
                    column={column}
                    mark={column[1] === columns[0][1] ? row.mark : undefined}
                    value={row.figures[at] ?? 0}
                    suffix={row.suffixes?.[at]}
                  />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
        <footer>
          {rows.length === 0
            ? "No rows"
            : `${amount(Math.min(limit, rows.length), "calls")} of ${amount(rows.length, "calls")} rows`}
          {page.runs > 1 && ` · ${scope.isFiltered ? "mean" : "median"} of ${page.runs} runs`}
          {isDiff(page) &&
            (scope.isFiltered
              ? " · mean run of each side"
              : " · ? marks a change within the range of the runs")}
          {limit < rows.length && (
            <button type="button" onClick={() => setLimit(limit * 3)}>
              Show more
            </button>
          )}
        </footer>
      </div>
      {detailed && <Detail row={detailed} metric={columns[0][1]} scope={scope} select={select} />}
    </div>
  );
}

/** Changes sort by their size, whichever way they went. */
function sorted(rows: Row[], { by, descending }: Order, scope: Scope): Row[] {
  const key = (row: Row) =>
    typeof by === "number"
      ? Math.abs(row.figures[by] ?? 0)
      : parts(scope.text(row[by] ?? -1))[1].toLowerCase();
  return rows
    .map((row) => ({ row, key: key(row) }))
    .sort((a, b) => (Number(a.key > b.key) - Number(a.key < b.key)) * (descending ? -1 : 1))
    .map(({ row }) => row);
}

function moveFocus(event: KeyboardEvent) {
  const row = (event.target as Element).closest("tr");
  const next = { ArrowUp: row?.previousElementSibling, ArrowDown: row?.nextElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")?.focus();
}

function Figure({
  column: [, metric, role],
  mark,
  value,
  suffix,
}: {
  column: Column;
  mark: Row["mark"];
  value: number;
  suffix: string | undefined;
}) {
  const text = (isChange(role) ? change : amount)(value, metric);
  return (
    <td class={`number ${trend(text)}`}>
      {mark && <abbr title={MARKS[mark]}>{mark}</abbr>}
      {text}
      {suffix && <small> {suffix}</small>}
    </td>
  );
}

function Detail({
  row,
  metric,
  scope,
  select,
}: { row: Row; metric: Metric } & Pick<Props, "scope" | "select">) {
  const { callers, callees } = useMemo(() => neighbours(row, scope.paths, metric), [row, scope, metric]);
  const list = (title: string, all: Neighbour[]) => (
    <section aria-label={title}>
      <h3>{title}</h3>
      <ol>
        {all.slice(0, MOST_NEIGHBOURS).map((neighbour) => {
          const {
            frame,
            amounts: [first = 0, after],
          } = neighbour;
          const next =
            row.site === undefined && scope.page.methods.rows.find((other) => other.method === frame);
          return (
            <Entry
              key={frame}
              fraction={weight(neighbour) / (weight(all[0] ?? neighbour) || 1)}
              figure={after === undefined ? amount(first, metric) : change(after - first, metric)}
              onClick={next ? () => select(next) : undefined}
            >
              <Name text={scope.text(frame)} />
            </Entry>
          );
        })}
      </ol>
      {all.length === 0 && <p>None recorded</p>}
      {all.length > MOST_NEIGHBOURS && <p>and {amount(all.length - MOST_NEIGHBOURS, "calls")} more</p>}
    </section>
  );
  return (
    <aside class="card">
      <button type="button" class="close" aria-label="Close" onClick={() => select(undefined)}>
        ×
      </button>
      <h2>{parts(scope.text(row.site ?? row.method))[1]}</h2>
      <p>
        {scope.text(row.method)}
        {row.line !== undefined && `, line ${row.line}`}
      </p>
      {list("Callers", callers)}
      {row.site === undefined && list("Callees", callees)}
    </aside>
  );
}
