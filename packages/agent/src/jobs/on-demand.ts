// The part of background jobs that an agent always has. The rest (jobs.ts) is loaded with the first job or command.
import { identifierOf, type Store } from "@didactyl/nostr";
import { createListeners, messageOf } from "@didactyl/util";
import { lazily } from "../lazily.ts";
import type { Notices } from "../runs/notices.ts";
import { saysNothing } from "../runs/policy.ts";
import { type End, type Job, type Run, STOPPED } from "../runs/schema.ts";
import type { FollowUp } from "../triggers/firings.ts";
import type { JobParts, Jobs } from "./jobs.ts";

/** The record that lists the jobs of all runtimes. See listing.ts. */
export const JOBS_RECORD = "didactyl/jobs";

const ENDINGS = { answered: "is done", limit: "did not finish", stopped: "was stopped", failed: "failed" };

export interface JobsOnDemand {
  load(): Promise<Jobs>;
  /** Whether this key has ever had a job, as far as this runtime knows. */
  isInUse(): boolean;
  /** A job's one report. It starts no chain. */
  followUpOf(run: Run, job: Job, end: End): FollowUp;
  /** Call when this runtime becomes the active one, and when a job has ended. */
  sync(): void;
  onStart(listener: () => void): void;
}

type Parts = Omit<JobParts, "onStart"> & Pick<Notices, "addToThread"> & { store: Store };

export function createJobsOnDemand(parts: Parts): JobsOnDemand {
  const { network, store, records, journal, isActive } = parts;
  const started = createListeners();
  const load = lazily(async () => (await import("./jobs.ts")).createJobs({ ...parts, onStart: started.emit }));
  const isInUse = (): boolean => journal.runs().some(({ job }) => job) || records.names(JOBS_RECORD).length > 0;
  function sync(): void {
    if (!isActive() || !isInUse()) return;
    load()
      .then((jobs) => jobs.sync())
      .catch((error) => network.stopping.aborted || network.warn("jobs", messageOf(error)));
  }
  store.onChange((event) => identifierOf(event) === JOBS_RECORD && sync());
  return {
    load,
    isInUse,
    sync,
    onStart: started.add,
    followUpOf(run, { number, title }, end) {
      const heading = `Job ${number} ${ENDINGS[end.status]}: ${title}`;
      // The answer to /stop tells the admin. The model must learn of it too, or it would take the job to be running.
      if (end === STOPPED)
        return { runs: [], reports: [], changes: parts.addToThread(run.id, heading, run.labels, run) };
      const isQuiet = run.origin === "skillJob" && saysNothing(end.text);
      return { runs: [], changes: {}, reports: isQuiet ? [] : [`${heading}\n\n${end.text}`] };
    },
  };
}
