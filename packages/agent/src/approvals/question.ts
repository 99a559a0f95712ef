import type { Action } from "@didactyl/core";
import { type Clock, elapsed, HOUR } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { Approval } from "../agent.ts";
import { policyOf } from "../runs/policy.ts";
import type { Question, Run } from "../runs/schema.ts";

/** JSON with invisible characters spelled out, so that a value cannot hide text or pass for a line of the question. */
function shown(value: unknown): string {
  const json = JSON.stringify(value, (_, inner) => (typeof inner === "bigint" ? String(inner) : inner));
  return json.replace(
    /[^\P{Cf}\u200d]|[\p{Cc}\p{Zl}\p{Zp}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
}

/** A call that may run only if the admin says so. */
export interface AskedCall {
  tool: string;
  input: unknown;
  action: Action;
  /** Why the gate asks. */
  reason: string;
  /** For how long `/allow` would cover its tool. */
  allowance?: "thread" | "run";
}

/** The calls of one completion that one question covers, in order. */
export interface ApprovalRequest {
  calls: [AskedCall, ...AskedCall[]];
}

/** The arguments are shown whole, however long: nobody should approve what they were not shown. */
export function questionFor(run: Run, { calls }: ApprovalRequest, now: number): Question {
  const code = bytesToHex(randomBytes(3));
  const { isAttended, approvalHours } = policyOf(run);
  const linesOf = ({ tool, input, action, reason }: AskedCall): string[] => [
    `May I run ${tool}${isAttended ? "" : ` for ${shown(run.conversation)}`}? I ask because ${reason}.`,
    "",
    ...Object.entries(input ?? {})
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => `${/^\w+$/.test(name) ? name : shown(name)}: ${shown(value)}`),
    ...(action.sats === undefined ? [] : [`It costs up to ${action.sats} sats.`]),
    ...(action.detail ? [shown(action.detail).slice(1, -1)] : []),
    "",
  ];
  const allows = new Set(
    calls.flatMap(({ tool, allowance }) => (allowance ? `${tool} for the rest of this ${allowance}` : [])),
  );
  const lines = [
    ...calls.flatMap(linesOf),
    `Reply yes or no, or /approve ${code} or /deny ${code}`,
    ...(allows.size > 0 ? [`/allow ${code} also allows ${[...allows].join(", and ")}.`] : []),
  ];
  const expiresAt = now + approvalHours * HOUR * 1000;
  const question = lines.join("\n").replaceAll("\n\n\n", "\n\n");
  const tools = calls.map(({ tool }) => tool);
  return { code, tool: calls[0].tool, tools, allowable: allows.size > 0, askedAt: now, expiresAt, question };
}

/** When each question expires, by `elapsed`. */
const deadlines = new WeakMap<Question, number>();

/** Whether a question can still be answered. From the first call on, no step of the wall clock changes its time left. */
export function isOpen(question: Question, clock: Clock): boolean {
  const left = question.expiresAt - Math.max(clock.now(), question.askedAt);
  const deadline = deadlines.get(question) ?? elapsed(clock) + left;
  deadlines.set(question, deadline);
  return elapsed(clock) < deadline;
}

/** A question as apps see it. */
export const approvalOf = ({ code, question, tool, expiresAt }: Question): Approval => ({
  code,
  question,
  tool,
  expiresAt,
});
