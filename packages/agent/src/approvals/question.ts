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
export interface ApprovalRequest {
  tool: string;
  input: unknown;
  action: Action;
  /** Why the gate asks. */
  reason: string;
}

/** The arguments are shown whole, however long: nobody should approve what they were not shown. */
export function questionFor(run: Run, { tool, input, action, reason }: ApprovalRequest, now: number): Question {
  const code = bytesToHex(randomBytes(3));
  const { isAttended, approvalHours } = policyOf(run);
  const allowable = isAttended && action.effect === "send" && !action.confirm;
  const fields = Object.entries(input ?? {}).filter(([, value]) => value !== undefined);
  const lines = [
    `May I run ${tool}${isAttended ? "" : ` for ${shown(run.conversation)}`}? I ask because ${reason}.`,
    "",
    ...fields.map(([name, value]) => `${/^\w+$/.test(name) ? name : shown(name)}: ${shown(value)}`),
    ...(action.sats === undefined ? [] : [`It costs up to ${action.sats} sats.`]),
    ...(action.detail ? [shown(action.detail).slice(1, -1)] : []),
    "",
    `Reply yes or no, or /approve ${code} or /deny ${code}`,
    ...(allowable ? [`/allow ${code} also allows ${tool} for the rest of this thread.`] : []),
  ];
  const expiresAt = now + approvalHours * HOUR * 1000;
  return { code, tool, allowable, askedAt: now, expiresAt, question: lines.join("\n").replace("\n\n\n", "\n\n") };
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
