// What ran, by package, class and method.

import { useMemo, useState } from "preact/hooks";
import type { Covered, Ratio } from "../data.ts";
import { amount, isMethod, parts } from "../format.ts";
import type { Scope, Search } from "../scope.ts";
import { Choice, percent } from "./parts.tsx";

const PAGE_ROWS = 200;
const COLUMNS = ["Lines", "Blocks", "Methods"];

type Shown = "all" | "partly" | "never";

interface Line {
  node: Covered;
  depth: number;
  isOpen: boolean;
}

export function Coverage({ scope, found }: { scope: Scope; found: Search }) {
  const [shown, setShown] = useState<Shown>("all");
  const [byName, setByName] = useState(false);
  const [toggled, setToggled] = useState(new Set<Covered>());
  const [limit, setLimit] = useState(PAGE_ROWS);
  const tree = useMemo(
    () => pruned(scope.page.coverage ?? [], shown, found, byName),
    [scope.page, shown, found, byName],
  );
  // A search opens everything, and so does being the only package.
  const lines = (nodes: Kept[], depth: number): Line[] =>
    nodes.flatMap(({ node, members }) => {
      const isOpen = toggled.has(node) !== (found !== undefined || (depth === 0 && nodes.length === 1));
      return [{ node, depth, isOpen }, ...(isOpen ? lines(members, depth + 1) : [])];
    });
  const all = lines(tree, 0);
  return (
    <div class="coverage">
      <div class="tools">
        <Choice<Shown>
          label="Show"
          options={[
            ["All", "all"],
            ["Ran in part", "partly"],
            ["Never ran", "never"],
          ]}
          value={shown}
          onChange={setShown}
        />
        <Choice
          label="Order"
          options={[
            ["Most missed", false],
            ["By name", true],
          ]}
          value={byName}
          onChange={setByName}
        />
      </div>
      <div class="card sheet">
        <table>
          <thead>
            <tr>
              <th>Package, class or method</th>
              {COLUMNS.map((title) => (
                <th key={title} class="number">
                  {title}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {all.slice(0, limit).map(({ node, depth, isOpen }, at) => (
              <tr key={at} onClick={() => setToggled(toggled.symmetricDifference(new Set([node])))}>
                <td style={{ "--depth": depth }}>
                  <button
                    type="button"
                    title={scope.text(node.label)}
                    aria-expanded={node.members ? isOpen : undefined}
                  >
                    {shortName(scope.text(node.label), depth)}
                  </button>
                  {node.missed && <p>{node.missed}</p>}
                </td>
                {node.counts.map((ratio, column) => (
                  <Share key={column} ratio={ratio} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
        <footer>
          {all.length === 0 ? "No rows" : "Under a method are its lines that did not run."}
          {limit < all.length && (
            <button type="button" onClick={() => setLimit(limit * 3)}>
              Show more
            </button>
          )}
        </footer>
      </div>
    </div>
  );
}

function Share({ ratio: [ran, total] }: { ratio: Ratio }) {
  if (total === 0) return <td class="number" />;
  return (
    <td class="number">
      <small>
        {amount(ran, "calls")}/{amount(total, "calls")}
      </small>{" "}
      <span class="share">{Math.floor((100 * ran) / total)}%</span>
      <span class="meter">
        <span style={{ width: percent(ran / total) }} />
      </span>
    </td>
  );
}

/** A name without what the rows above it say. */
function shortName(name: string, depth: number): string {
  const [, core, parameters] = parts(name);
  if (isMethod(name)) return core.slice(core.indexOf(".") + 1) + parameters.replaceAll(/[^(,]*\./g, "");
  return depth === 0 ? name : core;
}

interface Kept {
  node: Covered;
  members: Kept[];
}

/** The methods that are wanted, under their classes and packages. */
function pruned(nodes: Covered[], shown: Shown, found: Search, byName: boolean): Kept[] {
  const missed = ({ counts: [lines, blocks] }: Covered) => {
    const [ran, total] = lines[1] > 0 ? lines : blocks;
    return total - ran;
  };
  const kept = nodes.flatMap((node) => {
    const members = pruned(node.members ?? [], shown, found, byName);
    const ran = node.counts[2][0] > 0;
    const isShown = { all: true, partly: ran && missed(node) > 0, never: !ran }[shown];
    return (node.members ? members.length > 0 : isShown && (found?.(node.label) ?? true))
      ? [{ node, members }]
      : [];
  });
  return byName ? kept : kept.sort((a, b) => missed(b.node) - missed(a.node));
}
