// Background jobs. A job is a run like any other in the journal, with a lane of its own and no thread. So it is resumed
// after a restart, passes the gate and asks its questions as they do. This folder has what is its own:
//
// - start.ts: who may start one, and what it takes over from that run;
// - listing.ts: the record by which other runtimes know of it;
// - commands.ts: /jobs, and what /stop does to jobs, whose words stop-words.ts reads;
// - on-demand.ts: its report.
import type { Tool } from "@didactyl/core";
import type { Network, Records } from "@didactyl/nostr";
import { keyedQueue } from "@didactyl/util";
import type { Outcome } from "../agent.ts";
import type { Channels } from "../channels/channels.ts";
import type { Budget } from "../models/budget.ts";
import type { Journal } from "../runs/journal.ts";
import type { Notices } from "../runs/notices.ts";
import { advanceOnceWritten } from "../runs/run.ts";
import { ADMIN, type Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import type { Threads } from "../threads/threads.ts";
import { createJobCommands, type JobCommands } from "./commands.ts";
import { createListing, type Listing } from "./listing.ts";
import { jobStartTool } from "./start.ts";

export interface JobParts extends Uses<"people" | "redact">, Pick<Notices, "notify"> {
  network: Network;
  records: Records;
  journal: Journal;
  channels: Channels;
  threads: Threads;
  budget: Pick<Budget, "isSpent">;
  isActive(): boolean;
  /** Called once a new job is in the journal. */
  onStart(): void;
}

/** What the tool and the commands are handed. */
export interface SharedParts extends JobParts {
  listing: Listing;
  /** Jobs are started, counted and chosen for a stop one at a time. */
  inTurn<Value>(work: () => Promise<Value>): Promise<Value>;
}

export interface Jobs extends JobCommands, Pick<Listing, "sync" | "hasEnded"> {
  tool: Tool;
  /** Answers the admin's verdict on a job's question, so that they need not wait for the job's end. */
  acknowledge(run: Run): Promise<void>;
}

export function createJobs(parts: JobParts): Jobs {
  const { journal, channels } = parts;
  const queue = keyedQueue();
  const listing = createListing(parts);
  const shared: SharedParts = { ...parts, listing, inTurn: (work) => queue.run("", work) };
  return {
    ...createJobCommands(shared),
    tool: jobStartTool(shared),
    sync: listing.sync,
    hasEnded: listing.hasEnded,
    async acknowledge(run) {
      if (!run.approver) return;
      const text = `Job ${run.job?.number} goes on${run.call?.verdict === "denied" ? " without that" : ""}, and will report when it ends.`;
      const outcome: Outcome = { run: run.id, conversation: ADMIN, status: "answered", text, labels: [] };
      const delivery = await channels.reply(run.approver, outcome, []);
      const send = await advanceOnceWritten(run, { type: "acknowledge" }, (next) =>
        channels.record([delivery], journal.row(next)),
      );
      send();
    },
  };
}
