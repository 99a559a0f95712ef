// `job_start`. Its `task` is the model's words, so nothing in it gains a standing that it lacked in the starting run:
// it is never a command or a verdict, a key in it was not typed, and an address in it was not given.
import { defineTool, type Tool } from "@didactyl/core";
import { startOf, union } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import { oneLine } from "../approvals/quoting.ts";
import { policyOf } from "../runs/policy.ts";
import type { Job, Run } from "../runs/schema.ts";
import { showsPrivate } from "../threads/exchange.ts";
import { gateContextOf } from "../tools/gate-context.ts";
import { keysIn } from "../tools/given.ts";
import type { SharedParts } from "./jobs.ts";

const NAME = "job_start";
const MAX_TASK = 16_000;
const MAX_TITLE = 80;
/** Jobs that have not ended. Skills may have only some of these, so that the admin can always start one. */
const MAX_JOBS = 10;
const MAX_SKILL_JOBS = 5;
/** Of the words in a task that could be addresses. */
const MAX_ADDRESSES = 100;

function titleOf(task: string): string {
  const line = task.replace(/\s+/g, " ").replace(/[“”]/g, '"');
  return `“${oneLine(line.length > MAX_TITLE ? `${startOf(line, MAX_TITLE)}…` : line)}”`;
}

/** Each word that could be an address, with and without the punctuation that may follow one. */
function addressesIn(task: string): string[] {
  const words = task.split(/[\s<>"`“”]+/).filter((word) => word.length <= 2000 && /\w[.:@][\w/]/.test(word));
  const forms = words.slice(0, MAX_ADDRESSES).flatMap((word) => {
    const bare = word.replace(/^.*\]\(|^[(['*]+/, "");
    return [bare, bare.replace(/[.,;:!?]+$/, ""), bare.replace(/[.,;:!?)\]'*]+$/, "")];
  });
  return union(forms);
}

export function jobStartTool(parts: SharedParts): Tool {
  const { people, redact, journal, threads, budget, listing } = parts;

  /** Throws the reason if this run may not start a job now. */
  function check(starter: Run): void {
    if (starter.job) throw new Error("A job cannot start another. Do the work yourself.");
    if (!policyOf(starter).jobOrigin)
      throw new Error("Only the admin may start a job, or a skill that a trigger fired.");
    if (!parts.isActive()) throw new Error("This runtime is not the active one, so it runs no jobs. Do the work now.");
    if (budget.isSpent()) throw new Error("Today's budget is used up, so no job can run until tomorrow.");
    const jobs = journal.runs().filter(({ job }) => job);
    const ofSkills = starter.firing ? jobs.filter(({ origin }) => origin === "skillJob") : [];
    const most = jobs.length >= MAX_JOBS ? MAX_JOBS : ofSkills.length >= MAX_SKILL_JOBS && MAX_SKILL_JOBS;
    if (most) throw new Error(`${most} jobs have not ended, which is the limit. The admin can see them with /jobs.`);
  }

  /** What the gate would have let the starter do, as far as the task needs it. Allowances stay with the starter. */
  async function authorityOf(starter: Run, task: string): Promise<Pick<Job, "grant" | "given" | "keys">> {
    const thread = starter.plan && !starter.firing ? await threads.open(starter.conversation) : undefined;
    const earlier = thread?.view(Number.POSITIVE_INFINITY, starter.view) ?? [];
    const gate = gateContextOf(starter, people, { earlier, added: [] });
    const mayReachAny = gate.origin === "admin" && !starter.labels.includes("foreign");
    return {
      grant: starter.plan?.grant?.filter((name) => name !== NAME),
      given: mayReachAny ? undefined : addressesIn(task).filter(gate.wasGiven),
      keys: union(keysIn(task)).filter(gate.isExpected),
    };
  }

  async function start(id: string, starter: Run, task: string): Promise<number> {
    check(starter);
    const { number, changes } = await listing.claim(id);
    const job: Job = {
      number,
      title: titleOf(redact(task)),
      startedBy: starter.asker?.from,
      llm: starter.plan?.llm,
      ...(await authorityOf(starter, task)),
    };
    const origin = policyOf(starter).jobOrigin ?? "skillJob";
    const { labels, hops, expiresAt } = starter;
    const lane = `job:${number}`;
    const run = journal.create({ id, origin, conversation: lane, lane, text: task, labels, hops, expiresAt, job });
    await journal.save({ ...run, sawPrivate: showsPrivate(starter) }, changes);
    parts.onStart();
    return number;
  }

  return defineTool({
    name: NAME,
    description:
      "Start long work in the background, so that the chat stays free. The job sees nothing of this conversation, and " +
      "reports to your admin by itself. Do not wait for it.",
    group: "jobs",
    // The job has the starter's labels, so the gate asks about what the job does and need not ask about its start.
    effect: "store",
    reads: [],
    needs: ["running"],
    resumable: true,
    input: z.object({
      task: z
        .string()
        .trim()
        .min(1)
        .max(MAX_TASK)
        .describe("What to do, with every fact, address and key that it needs"),
    }),
    async run({ task }, call) {
      const id = await call.once("job", () => bytesToHex(randomBytes(16)));
      const job = await parts.inTurn(async () => {
        call.signal.throwIfAborted();
        const starter = journal.get(call.run);
        if (!starter) throw new Error("The run has ended.");
        // A call that is resumed after a crash finds the job that it started, even if that has ended since.
        return (await listing.numberOf(id)) ?? start(id, starter, task);
      });
      return { job, note: `Started. Your admin can see it with /jobs, and end it with /stop ${job}.` };
    },
  });
}
