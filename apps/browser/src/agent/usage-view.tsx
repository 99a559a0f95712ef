import type { VNode } from "preact";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Page } from "./page.tsx";
import type { View } from "./view.ts";

const COLUMNS = { requests: "Requests", input: "In", output: "Out", sats: "Sats" };
const FIGURES = Object.keys(COLUMNS) as (keyof typeof COLUMNS)[];

export function UsageView({ status: { usage, timezone, dailyTokens: cap } }: View): VNode {
  const [today] = usage;
  const used = today ? today.input + today.output : 0;
  const days = usage.filter(({ requests, sats }) => requests + sats > 0);
  return (
    <Page title="Usage" lead={`What the agent has used in this browser, by day in ${timezone}.`}>
      <Card title="Today">
        <dl class="figures">
          {Object.entries({ Tokens: used, Requests: today?.requests ?? 0, Sats: today?.sats ?? 0 }).map(([name, n]) => (
            <div key={name}>
              <dt class="eyebrow">{name}</dt>
              <dd>{n.toLocaleString()}</dd>
            </div>
          ))}
        </dl>
        {cap ? <progress aria-label="Share of today’s tokens used" value={used} max={cap} /> : null}
        <p class="muted small">
          The budget is {cap.toLocaleString()} tokens a day. Past the <a href="#/settings">daily budget</a>, only the
          admin is answered.
        </p>
      </Card>
      <Card>
        {days.length === 0 ? (
          <Empty title="No requests yet">Each day that the agent uses its model is listed here for a month.</Empty>
        ) : (
          <table class="usage">
            <caption class="unseen">Requests, tokens in and out, and sats by day</caption>
            <thead>
              <tr>
                {["Day", ...Object.values(COLUMNS)].map((name) => (
                  <th key={name} scope="col">
                    {name}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {days.map((day) => (
                <tr key={day.date}>
                  <td>{day.date}</td>
                  {FIGURES.map((name) => (
                    <td key={name}>{day[name].toLocaleString()}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        )}
      </Card>
    </Page>
  );
}
