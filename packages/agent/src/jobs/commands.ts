// /jobs, and what /stop does to jobs.
import type { Label } from "@didactyl/core";
import { union } from "@didactyl/util";
import type { CommandDefinition } from "../commands/commands.ts";
import type { Run } from "../runs/schema.ts";
import type { SharedParts } from "./jobs.ts";
import { readStopWords } from "./stop-words.ts";

/** A job that has not ended. It has no `run` if another runtime has it. */
interface OpenJob {
  id: string;
  number: number;
  title: string;
  labels: Label[];
  run?: Run;
}

/** What a /stop is to do. */
export interface StopPlan {
  /** The admin's own runs and those of skills end too. */
  stopsChat: boolean;
  /** Call once the other runs are halted. Gives the jobs to halt and end, and the lines that say what became of jobs. */
  choose(): Promise<{ runs: Run[]; lines: string[]; labels: Label[] }>;
}

export interface JobCommands {
  /** The answer to /jobs. */
  describe: NonNullable<CommandDefinition["run"]>;
  /** `rest` is what follows the word. */
  planStop(rest: string): Promise<StopPlan>;
}

const labelsOf = (jobs: OpenJob[]): Label[] => union(...jobs.map(({ labels }) => labels));
const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function createJobCommands({ network, journal, budget, listing, inTurn, isActive }: SharedParts): JobCommands {
  async function openJobs(): Promise<OpenJob[]> {
    const jobs = (await listing.elsewhere()).map(
      ({ id, number, title = "", labels = [] }): OpenJob => ({ id, number, title, labels }),
    );
    for (const run of journal.runs()) {
      // The title holds only what its starter had read.
      const labels = run.planned?.labels ?? run.labels;
      if (run.job && !(await listing.hasEnded(run))) jobs.push({ ...run.job, id: run.id, labels, run });
    }
    return jobs.sort((a, b) => a.number - b.number);
  }

  function stateOf({ run }: OpenJob): string {
    if (!run) return "is with another runtime, and runs only while that one is active";
    if (run.question) return `waits for your answer: /approve ${run.question.code} or /deny ${run.question.code}`;
    if (!isActive()) return "is paused until this runtime is the active one";
    if (budget.isSpent() && !run.call) return "waits for tomorrow's budget";
    if (run.state === "queued") return "waits for its turn";
    const minutes = Math.max(0, Math.floor((network.clock.now() - (run.at ?? 0)) / 60_000));
    const calls = run.steps.filter(({ role }) => role === "tool").length;
    return `is running (started ${minutes ? `${counted(minutes, "minute")} ago` : "just now"}, ${counted(calls, "call")} so far)`;
  }

  return {
    async describe(_, { reads }) {
      const jobs = await openJobs();
      if (jobs.length === 0) return "No job is running. Ask me to do something in the background to start one.";
      reads(labelsOf(jobs));
      const lines = jobs.map((job) => `Job ${job.number}: ${job.title}\nIt ${stateOf(job)}.`);
      return [...lines, "/stop NUMBER ends one."].join("\n\n");
    },

    async planStop(rest) {
      const { stopsChat, numbers, notes } = readStopWords(rest, await openJobs());
      async function choose(): ReturnType<StopPlan["choose"]> {
        // Listed again, as a run that was halted may have started one more.
        const jobs = (await inTurn(openJobs)).filter(({ number }) => numbers === "all" || numbers.includes(number));
        const elsewhere = jobs.filter(({ run }) => !run).map(({ id }) => id);
        if (elsewhere.length > 0) await listing.end(elsewhere);
        return {
          runs: jobs.flatMap(({ run }) => run ?? []),
          lines: [...jobs.map(({ number, title }) => `I stopped job ${number}: ${title}`), ...notes],
          labels: labelsOf(jobs),
        };
      }
      return { stopsChat, choose };
    },
  };
}
