import { type DayUsage, formatUsd } from "@didactyl/agent";
import type { VNode } from "preact";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Page } from "./page.tsx";
import type { View } from "./view.ts";

const COLUMNS = {
  requests: "Requests",
  input: "In",
  cached: "Cached",
  output: "Out",
  usd: "Cost",
  sats: "Sats",
  thinkingSats: "Sats for thinking",
};
type Figure = keyof typeof COLUMNS;

function shown(day: DayUsage | undefined, name: Figure): string {
  if (name !== "usd") return (day?.[name] ?? 0).toLocaleString();
  return day?.usd === undefined ? "–" : formatUsd(day.usd);
}

export function UsageView({ session, status }: View): VNode {
  const { usage, timezone, dailyTokens: cap, dailyUsd } = status;
  const [today] = usage;
  const used = today ? today.input + today.output : 0;
  const days = usage.filter(({ requests, sats, thinkingSats = 0 }) => requests + sats + thinkingSats > 0);
  const isPriced = usage.some(({ usd }) => usd !== undefined);
  const figures = (Object.keys(COLUMNS) as Figure[]).filter(
    (name) => (name !== "usd" || isPriced) && (name !== "thinkingSats" || usage.some((day) => day[name])),
  );
  const headline = figures.filter((name) => name !== "input" && name !== "output");
  return (
    <Page
      title="Usage"
      lead={`What the agent has used ${session.remote ? "where it runs" : "in this browser"}, by day in ${timezone}.`}
    >
      <Card title="Today">
        <dl class="figures">
          {[["Tokens", used.toLocaleString()], ...headline.map((name) => [COLUMNS[name], shown(today, name)])].map(
            ([name, text]) => (
              <div key={name}>
                <dt class="eyebrow">{name}</dt>
                <dd>{text}</dd>
              </div>
            ),
          )}
        </dl>
        {cap ? <progress aria-label="Share of today’s tokens used" value={used} max={cap} /> : null}
        <p class="muted small">
          The budget is {cap.toLocaleString()} tokens{dailyUsd === undefined ? "" : ` or ${formatUsd(dailyUsd)}`} a day.
          Past the <a href="#/settings">daily budget</a>, only the admin is answered.
          {dailyUsd !== undefined &&
            days.length > 0 &&
            !isPriced &&
            " The model’s price is not known, so the dollars cannot be counted."}
        </p>
      </Card>
      <Card>
        {days.length === 0 ? (
          <Empty title="No requests yet">Each day that the agent uses its model is listed here for a month.</Empty>
        ) : (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard
          <div class="scrolls" tabIndex={0}>
            <table class="usage">
              <caption class="unseen">Requests, tokens in and out, and money by day</caption>
              <thead>
                <tr>
                  {["Day", ...figures.map((name) => COLUMNS[name])].map((name) => (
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
                    {figures.map((name) => (
                      <td key={name}>{shown(day, name)}</td>
                    ))}
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
        )}
      </Card>
    </Page>
  );
}
