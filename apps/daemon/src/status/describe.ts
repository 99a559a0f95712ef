import { formatUsd } from "@didactyl/agent";
import { plural } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import type { Snapshot } from "./snapshot.ts";

const oneLine = (text: string): string => text.replace(/\s+/g, " ").slice(0, 200);

function describeRelay({ url, state, reason, withholdsDms }: Snapshot["relays"][number]): string[] {
  if (withholdsDms) return [`${url} ${state}, but withholds DMs`, `(${withholdsDms})`];
  return [[url, state, reason && `(${reason})`].filter(Boolean).join(" ")];
}

export function describeSnapshot(snapshot: Snapshot): string[] {
  const { npub, admin, model, role, activeElsewhere, relays, runs, unsent, approvals, skills, today } = snapshot;
  const number = (value: number): string => value.toLocaleString("en");
  const time = (ms: number): string =>
    `${new Date(ms).toLocaleString("sv", { timeZone: snapshot.timezone })} ${snapshot.timezone}`;
  const [next] = skills
    .flatMap(({ name, paused, nextFiring }) => (nextFiring && !paused ? [{ name, nextFiring }] : []))
    .sort((a, b) => a.nextFiring - b.nextFiring);
  const paused = skills.filter((skill) => skill.paused).map(({ name }) => name);
  const rows: Record<string, string[]> = {
    Agent: [npub],
    Role: role ? [activeElsewhere ? `${role}, while "${activeElsewhere}" is active` : role] : [],
    Admin: [admin ? npubEncode(admin) : "none"],
    Model: [model ?? "none"],
    Relays: relays.length ? relays.flatMap(describeRelay) : ["the embedded relay only"],
    Groups: (snapshot.groups ?? []).flatMap(({ relay, id, listening, refusal }) => [
      `${id} on ${relay}, ${listening ? "listening" : "not listening"}`,
      ...(refusal ? [`(${JSON.stringify(refusal)})`] : []),
    ]),
    Storage: snapshot.storageError ? [`failing: ${snapshot.storageError}`] : [],
    Runs: [`${runs} in hand`],
    Unsent: [plural(unsent, "event")],
    Approvals: approvals.length
      ? approvals.map(
          ({ tool, code, expiresAt }) => `${tool}: /approve ${code} or /deny ${code}, by ${time(expiresAt)}`,
        )
      : ["none open"],
    Skills: [`${skills.length} adopted${paused.length ? `; paused: ${paused.join(", ")}` : ""}`],
    Next: next ? [`${next.name} at ${time(next.nextFiring)}`] : [],
    Today: today
      ? [
          `${plural(today.requests, "request")}, ${number(today.input + today.output)} tokens (${number(today.cached)} cached), ${today.usd === undefined ? "" : `${formatUsd(today.usd)}, `}${number(today.sats)} sats`,
          ...(today.thinkingSats ? [`and ${number(today.thinkingSats)} sats for thinking`] : []),
        ]
      : [],
  };
  return Object.entries(rows).flatMap(([title, lines]) =>
    lines.map((line, index) => `  ${(index ? "" : title).padEnd(10)} ${oneLine(line)}`),
  );
}
