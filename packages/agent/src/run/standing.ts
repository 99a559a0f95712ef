import type { Standing } from "@didactyl/core";
import { union } from "@didactyl/util";
import type { Run } from "../journal/run.ts";
import type { People } from "../people.ts";
import type { Exchange } from "../threads/exchange.ts";
import { keysIn, type Transcript, wasGiven } from "./given.ts";

export function originOf({ origin }: Pick<Run, "origin">): Standing["origin"] {
  return origin === "admin" || origin === "contact" ? origin : "unattended";
}

/** What the gate needs to know of a run, given the earlier exchanges and the packs' added texts that its model sees. */
export function standingOf(
  run: Run,
  earlier: Exchange[],
  people: People,
  satsLeft: number,
  added: string[] = [],
): Standing {
  const typed = (): string[] => [run.text, ...earlier.flatMap(({ kind, text }) => (kind === "message" ? [text] : []))];
  // A chain's payload was written by a model, which foreign text may have misled.
  const isPayloadGiven = run.firing?.type !== "chain" || !run.labels.includes("foreign");
  // A template's foreign results land in the user message, and a misled run may have stored what they hold.
  const user = run.mixed?.some((id) => id.startsWith("{{")) ? "" : (run.plan?.user ?? "");
  const inputs = [run.plan?.system ?? "", ...added, ...(isPayloadGiven ? [run.text, user] : [])];
  const transcripts = (): Transcript[] => [
    ...earlier.map(({ kind, text, steps, mixed }) => ({ inputs: kind === "message" ? [text] : [], steps, mixed })),
    { inputs, steps: run.steps, mixed: run.mixed },
  ];
  return {
    origin: originOf(run),
    labels: run.labels,
    grant: run.plan?.grant,
    allowed: union(run.allowed, ...earlier.map(({ allowed }) => allowed)),
    satsLeft,
    wasGiven: (address) => wasGiven(transcripts(), address),
    isExpected: (recipient) =>
      people.tierOf(recipient) === "admin" || (run.origin === "admin" && typed().flatMap(keysIn).includes(recipient)),
  };
}
