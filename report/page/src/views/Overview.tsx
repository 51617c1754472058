// What the page opens on: headline figures, findings, and how far to trust them.

import type { Finding, Link, Page, Step } from "../data.ts";
import { Entry, Name, trend } from "./parts.tsx";

export function Overview({ page, follow }: { page: Page; follow(link: Link): void }) {
  return (
    <div class="overview">
      <div class="tiles">
        {page.tiles.map(({ title, figure, detail }) => (
          <section key={title} class="card">
            <h2>{title}</h2>
            <strong class={trend(figure)}>{figure}</strong>
            <p>{detail}</p>
          </section>
        ))}
      </div>
      {page.remarks.length > 0 && (
        <ul class="remarks">
          {page.remarks.map((remark) => (
            <li key={remark}>{remark}</li>
          ))}
        </ul>
      )}
      <div class="findings">
        {page.findings.map((finding) => (
          <Card key={finding.title} finding={finding} follow={follow} />
        ))}
        {page.findings.length === 0 && <p class="empty">Nothing stands out.</p>}
      </div>
      <div class="facts">
        {page.facts.map(({ title, rows }) => (
          <section key={title} hidden={rows.length === 0}>
            <h2>{title}</h2>
            <dl>
              {rows.map(([name, value]) => (
                <div key={name}>
                  <dt>{name}</dt>
                  <dd>{value}</dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </div>
  );
}

function Card({ finding, follow }: { finding: Finding; follow(link: Link): void }) {
  const most = Math.max(...finding.items.map((item) => item.weight));
  return (
    <section class="card" aria-label={finding.title}>
      <h2>{finding.title}</h2>
      <p>{finding.sentence}</p>
      <ol>
        {finding.items.map(({ name, detail, figure, weight, note, link, inside }, at) => (
          <Entry
            key={at}
            fraction={weight / most}
            figure={figure}
            below={<Below note={note} steps={inside} open={at === 0} />}
            onClick={link ? () => follow(link) : undefined}
          >
            <Name text={name} />
            <small class="detail">{detail}</small>
          </Entry>
        ))}
      </ol>
    </section>
  );
}

/** An item's note, and the calls within it or its stack, which only the first item shows at once. */
function Below({ note, steps, open }: { note: string | null; steps: Step[]; open: boolean }) {
  if (steps.length === 0) return note ? <p class="note">{note}</p> : null;
  return (
    <details open={open}>
      <summary class="note">{note ?? (steps[0]?.detail ? "Calls inside" : "Stack")}</summary>
      {steps.map(({ name, depth, detail, figure }, at) => (
        <div key={at} class="step" style={{ paddingLeft: `${12 * (depth + 1)}px` }}>
          <Name text={name} />
          <small class="detail">{detail}</small>
          <span>{figure}</span>
        </div>
      ))}
    </details>
  );
}
