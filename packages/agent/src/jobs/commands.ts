// /jobs, and what /stop does to jobs.
import type { Label } from "@didactyl/core";
import { union } from "@didactyl/util";
import type { CommandDefinition } from "../commands/commands.ts";
import type { Run } from "../runs/schema.ts";
import type { JobParts } from "./jobs.ts";
import type { Listing } from "./listing.ts";

/** "/stop it" and the like name nothing, and so mean everything. */
const FILLERS = /^(all|everything|it|now|please|that|this|the|my|jobs?|number)$/;

/** A job that has not ended. It has no `run` if another runtime has it. */
interface OpenJob {
  id: string;
  number: number;
  title: string;
  labels: Label[];
  run?: Run;
}

/** What the words after /stop ask for. */
export interface StopOrder {
  /** The chat and the skills' runs are left alone. */
  isOnlyJobs: boolean;
  /** Call once the other runs are halted. Gives the jobs to halt and end, and the lines that say what became of jobs. */
  choose(): Promise<{ runs: Run[]; lines: string[]; labels: Label[] }>;
}

export interface JobCommands {
  /** The answer to /jobs. */
  describe: NonNullable<CommandDefinition["run"]>;
  readStop(rest: string): Promise<StopOrder>;
}

interface Parts extends JobParts {
  listing: Listing;
  inTurn<Value>(work: () => Promise<Value>): Promise<Value>;
}

const labelsOf = (jobs: OpenJob[]): Label[] => union(...jobs.map(({ labels }) => labels));
const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function createJobCommands({ network, journal, budget, listing, inTurn, isActive }: Parts): JobCommands {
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

  async function stop(jobs: OpenJob[], notes: string[] = []): ReturnType<StopOrder["choose"]> {
    const others = jobs.filter(({ run }) => !run).map(({ id }) => id);
    if (others.length > 0) await listing.end(others);
    return {
      runs: jobs.flatMap(({ run }) => run ?? []),
      lines: [...jobs.map(({ number, title }) => `I stopped job ${number}: ${title}`), ...notes],
      labels: labelsOf(jobs),
    };
  }

  return {
    async describe(_, { reads }) {
      const jobs = await openJobs();
      if (jobs.length === 0) return "No job is running. Ask me to do something in the background to start one.";
      reads(labelsOf(jobs));
      const lines = jobs.map((job) => `Job ${job.number}: ${job.title}\nIt ${stateOf(job)}.`);
      return [...lines, "/stop NUMBER ends one."].join("\n\n");
    },

    async readStop(rest) {
      const typed = rest.toLowerCase().match(/\p{L}+|\p{N}+/gu) ?? [];
      const words = typed.filter((word) => !FILLERS.test(word));
      const saysJob = typed.some((word) => /^jobs?$/.test(word));
      const numbers = words.filter((word) => word !== "and").map(Number);
      if (words.length === 0) {
        // Listed only now, as a run that was halted may have started one more.
        const choose = async (): ReturnType<StopOrder["choose"]> => stop(await inTurn(openJobs));
        return { isOnlyJobs: saysJob, choose };
      }
      const jobs = await openJobs();
      if (numbers.length > 0 && numbers.every(Number.isInteger)) {
        const unknown = numbers.filter((number) => !jobs.some((job) => job.number === number));
        const notes = unknown.map((number) => `There is no job ${number} to stop. /jobs lists them.`);
        const named = jobs.filter(({ number }) => numbers.includes(number));
        return { isOnlyJobs: true, choose: () => stop(named, notes) };
      }
      const isMeant = ({ title }: OpenJob): boolean => words.every((word) => title.toLowerCase().includes(word));
      const meant = words.join() === "chat" ? [] : jobs.filter(isMeant);
      if (meant.length === 1) return { isOnlyJobs: true, choose: () => stop(meant) };
      const goingOn = jobs.length > 0 ? ["I did not stop any job. /jobs lists them, and /stop NUMBER ends one."] : [];
      return { isOnlyJobs: saysJob || meant.length > 1, choose: () => stop([], goingOn) };
    },
  };
}
