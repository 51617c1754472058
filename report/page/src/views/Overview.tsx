// What the page opens on: headline figures, findings, and how far to trust them.

import type { Finding, Link, Page } from "../data.ts";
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
        {finding.items.map(({ name, detail, figure, weight, note, link }, at) => (
          <Entry
            key={at}
            fraction={weight / most}
            figure={figure}
            note={note}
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
