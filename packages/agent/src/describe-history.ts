// The admin's conversations as apps see them: a thread, and then the runs that have yet to join it.
import type { Step } from "@didactyl/core";
import { union } from "@didactyl/util";
import type { Agent, PastCall, PastExchange, SettledQuestion } from "./agent.ts";
import { approvalOf, isOpen } from "./approvals/question.ts";
import { threadIn } from "./asking.ts";
import type { Journal } from "./runs/journal.ts";
import { policyOf } from "./runs/policy.ts";
import { type Ruling, rulingsAfter } from "./runs/rulings.ts";
import { ADMIN, type Run } from "./runs/schema.ts";
import type { Uses } from "./services.ts";
import type { Exchange } from "./threads/exchange.ts";
import { conversationFor, threadOf } from "./threads/names.ts";
import type { Threads } from "./threads/threads.ts";

interface Parts extends Uses<"clock" | "redact"> {
  threads: Threads;
  journal: Journal;
}

/** The results before the index `ranUntil` are real. Calls from there on get the status `rest`. */
interface Work {
  steps: Step[];
  rulings?: Ruling[];
  ranUntil?: number;
  rest: PastCall["status"];
}

function statusAt(at: number, success: boolean, work: Work): PastCall["status"] {
  const { steps, rulings, ranUntil = steps.length, rest } = work;
  if (success) return "done";
  const ending = rulings?.findLast(({ results }) => results.includes(at))?.ending;
  if (ending === "denied" || ending === "expired") return ending;
  return at < ranUntil ? "failed" : rest;
}

function callsOf(work: Work, redact: Parts["redact"]): PastCall[] {
  return work.steps.flatMap((step, index) =>
    (step.role === "assistant" ? (step.calls ?? []) : []).map((call, offset) => {
      const at = index + 1 + offset;
      const result = work.steps[at];
      const success = result?.role === "tool" && result.success === true;
      return {
        id: call.id,
        tool: call.name,
        arguments: redact(call.arguments),
        result: result?.content ?? "",
        success,
        status: statusAt(at, success, work),
      };
    }),
  );
}

const questionsOf = (rulings: Ruling[] = []): SettledQuestion[] =>
  rulings.map(({ code, title, ending }) => ({ code, title, ending }));

export function describeHistory({ threads, journal, clock, redact }: Parts): Pick<Agent, "history" | "threads"> {
  function ofExchange(exchange: Exchange): PastExchange {
    const { id, at, kind, text, steps, labels, status = "answered", rulings } = exchange;
    return {
      id,
      at,
      kind,
      labels,
      status,
      text: kind === "message" ? text : "",
      calls: callsOf({ ...exchange, rest: "stopped" }, redact),
      questions: questionsOf(rulings),
      answer: steps.at(-1)?.content ?? "",
    };
  }

  function ofRun(run: Run, conversation: string): PastExchange | [] {
    const { id, steps, labels, question, askId, asker, at = (asker?.createdAt ?? 0) * 1000 } = run;
    const isAsking = question !== undefined && isOpen(question, clock);
    const rulings = isAsking ? run.rulings : rulingsAfter(run, "expired");
    const status = isAsking ? "asking" : "working";
    const waiting = isAsking && { approval: approvalOf(question) };
    const common = { id, at, labels, status, questions: questionsOf(rulings), answer: "", ...waiting } as const;
    if (!policyOf(run).isAttended)
      return rulings && conversation === ADMIN ? { ...common, kind: "notice", text: "", calls: [] } : [];
    if (run.conversation !== conversation || !run.text) return [];
    const calls = callsOf({ steps, rulings, rest: isAsking ? "waiting" : "running" }, redact);
    return { ...common, kind: "message", text: redact(run.text), calls, askId };
  }

  return {
    history(options) {
      const conversation = conversationFor(threadIn(options));
      const past = threads.own.get(conversation)?.all() ?? [];
      // A run that is ending is in both, until its write is done.
      const inHand = journal.runs().filter((run) => !past.some(({ id }) => id === run.id));
      const steeredBy = (run: Run): Exchange[] => (run.conversation === conversation && run.steered?.exchanges) || [];
      const current = inHand.flatMap((run) => [...steeredBy(run).map(ofExchange), ofRun(run, conversation)].flat());
      return [...past.map(ofExchange), ...current];
    },
    threads() {
      const inUse = [...[...threads.own.values()].filter((thread) => thread.all().length > 0), ...journal.runs()];
      return union(inUse.flatMap(({ conversation }) => threadOf(conversation) ?? [])).sort();
    },
  };
}
