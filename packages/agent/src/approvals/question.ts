import type { Action, Label } from "@didactyl/core";
import { type Clock, elapsed, HOUR, union } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { Allowance, Approval } from "../agent.ts";
import { policyOf } from "../runs/policy.ts";
import type { Question, Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import type { Relays } from "./look-up.ts";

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

export interface QuestionParts extends Uses<"pubkey" | "people" | "redact"> {
  network: Relays;
  toolbox: Toolbox;
}

/** `labels` are those of what the question shows and its run has not read, such as someone's name. */
export type WriteQuestion = (run: Run, request: ApprovalRequest) => Promise<{ question: Question; labels: Label[] }>;

const SPANS = ["thread", "run"] as const;

function allowancesOf(calls: AskedCall[]): Allowance[] {
  return SPANS.flatMap((until) =>
    union(calls.filter(({ allowance }) => allowance === until).map(({ tool }) => tool)).map((tool) => ({
      tool,
      until,
    })),
  );
}

function inWords(allows: Allowance[]): string {
  const spans = SPANS.flatMap((span) => {
    const tools = allows.filter(({ until }) => until === span).map(({ tool }) => tool);
    return tools.length > 0 ? `${tools.join(" and ")} for the rest of this ${span}` : [];
  });
  return `${spans.join(", and ")}, with any arguments`;
}

/** The arguments are shown whole, however long: nobody should approve what they were not shown. */
export function createQuestionWriter(parts: QuestionParts): WriteQuestion {
  return async (run, { calls }) => {
    const { paragraphs, labels } = await (await import("./wording.ts")).wordQuestion(parts, run, calls);
    const code = bytesToHex(randomBytes(3));
    const allows = allowancesOf(calls);
    // A chat by DM finds its buttons by these lines, so they stay last and keep their form.
    const closing = [
      `Reply yes or no, or /approve ${code} or /deny ${code}`,
      ...(allows.length > 0 ? [`/allow ${code} also allows ${inWords(allows)}.`] : []),
    ];
    const askedAt = parts.network.clock.now();
    const question = {
      code,
      tool: calls[0].tool,
      tools: calls.map(({ tool }) => tool),
      allowable: allows.length > 0,
      allows,
      askedAt,
      expiresAt: askedAt + policyOf(run).approvalHours * HOUR * 1000,
      question: parts.redact([...paragraphs, closing.join("\n")].join("\n\n")),
    };
    return { question, labels };
  };
}

/** The tools that a question is about. One from the first release names only one. */
export const toolsOf = ({ tool, tools = [tool] }: Question): string[] => union(tools);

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
export function approvalOf({ code, question, tool, expiresAt, allowable, allows }: Question): Approval {
  // The closing lines are its last paragraph.
  const text = question.slice(0, question.lastIndexOf("\n\n"));
  return { code, question, text, tool, expiresAt, allows: allows ?? (allowable ? [{ tool, until: "thread" }] : []) };
}
