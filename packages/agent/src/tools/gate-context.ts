import type { GateContext } from "@didactyl/core";
import { union } from "@didactyl/util";
import type { People } from "../intake/people.ts";
import { policyOf } from "../runs/policy.ts";
import type { Run } from "../runs/schema.ts";
import { type Exchange, showsPrivate } from "../threads/exchange.ts";
import { keysIn, type Transcript, wasGiven } from "./given.ts";

/** The dispatcher adds what is left of the day's sats, at the moment of each decision. */
export interface RunContext extends Omit<GateContext, "satsLeft"> {
  /** What `isExpected` will say once a tool has given private data. */
  isExpectedAfterPrivate?: GateContext["isExpected"];
}

/** What a run's model sees besides the run itself: earlier exchanges, and the packs' texts that came with messages. */
export interface Shown {
  earlier: Exchange[];
  added: string[];
}

const SETS_TRIGGERS = ["skill_create", "skill_edit", "skill_adopt"];

/** What the gate needs to know of a run. */
export function gateContextOf(
  run: Run,
  people: People,
  { earlier, added }: Shown = { earlier: [], added: [] },
): RunContext {
  const { gate, isAttended } = policyOf(run);
  const typedIn = ({ kind, text }: Exchange): string[] => (kind === "message" ? [text] : []);
  // A chain's payload was written by a model, which foreign text may have misled.
  const isPayloadGiven = !run.job?.given && (run.firing?.type !== "chain" || !run.labels.includes("foreign"));
  // A template's foreign results land in the user message, and a misled run may have stored what they hold.
  const user = run.mixed?.some((id) => id.startsWith("{{")) ? "" : (run.plan?.user ?? "");
  const inputs = [run.plan?.system ?? "", ...added, ...(isPayloadGiven ? [run.text, user] : (run.job?.given ?? []))];
  const transcripts = (): Transcript[] => [
    ...earlier.map((each) => ({ inputs: typedIn(each), steps: each.steps, mixed: each.mixed })),
    // A room would be told what is at an address, which may be one that only this machine can reach.
    { inputs, steps: run.asker?.room ? [] : run.steps, mixed: run.mixed },
  ];
  // Naming someone must not let a note of theirs have private data fetched and sent to them.
  const typedKeys = (): string[] =>
    showsPrivate(run)
      ? []
      : isAttended
        ? [run.text, ...earlier.flatMap(typedIn)].flatMap(keysIn)
        : (run.job?.keys ?? []);
  const isAdmin = (key: string): boolean => people.tierOf(key) === "admin";
  return {
    origin: gate,
    labels: run.labels,
    sawPrivate: showsPrivate(run),
    grant: run.plan?.grant,
    mustAsk: run.job && {
      tools: SETS_TRIGGERS,
      reason: "this is a background job, and a skill can start further runs",
    },
    allowed: union(run.allowed, ...earlier.map(({ allowed }) => allowed)),
    allowedInRun: run.allowedInRun,
    wasGiven: (address) => wasGiven(transcripts(), address),
    isExpected: (recipient) => isAdmin(recipient) || typedKeys().includes(recipient),
    isExpectedAfterPrivate: isAdmin,
  };
}
