// A slow run tells the admin what it is doing. That DM names no message, so nothing takes it for an answer: not a client
// that waits for one, and not a runtime that takes over.
import { type Registry, unansweredCalls } from "@didactyl/core";
import type { Outbox } from "@didactyl/nostr";
import { HOUR, MINUTE, onAbort, pause, seconds } from "@didactyl/util";
import { progressRows, readProgress } from "../approvals/last-said.ts";
import type { MessageRef } from "../channels/channel.ts";
import type { DmSender } from "../channels/dm-sender.ts";
import { isChat } from "../intake/steering.ts";
import type { Handover } from "../presence/handover.ts";
import type { Uses } from "../services.ts";
import type { Pipeline } from "./pipeline.ts";
import { idsOf } from "./run.ts";
import { ADMIN, type Run } from "./schema.ts";
import { stepsBefore } from "./steering.ts";

const DEFAULT_SECONDS = 20;
/** The wait after the first message. Each further one is twice as long, up to an hour. */
const FIRST_GAP_SECONDS = 5 * MINUTE;
/** A message that no relay has taken by then is out of date. */
const FRESH_SECONDS = 2 * MINUTE;
/** The admin's DMs run one at a time, so one place in the outbox is enough. */
const KEY = "progress";

export interface ProgressParts extends Uses<"clock" | "storage" | "settings"> {
  toolbox: { registry: Registry };
  sender: Pick<DmSender, "progress">;
  outbox: Pick<Outbox, "add" | "cancel">;
  handover: Pick<Handover, "beforeAnswer">;
}

const gapAfter = (count: number): number => Math.min(HOUR, FIRST_GAP_SECONDS * 2 ** (count - 1)) * 1000;

/** Only fixed words, a count and the names of our own tools. Arguments and results may be foreign or secret. */
function describe(run: Run, registry: Registry): string {
  const steps = [...stepsBefore(run), ...run.steps];
  const count = steps.filter((step) => step.role === "tool" && step.success).length;
  const tool = registry.find(unansweredCalls(run.steps)[0]?.name ?? "");
  const now = tool ? `using the tool ${tool.name}` : "waiting for the model";
  return `Still working on it: I am ${now}${count > 0 ? `, after ${count} ${count > 1 ? "steps" : "step"}` : ""}.`;
}

export function withProgress(pipeline: Pipeline, parts: ProgressParts): Pipeline {
  const { clock, storage, settings, toolbox, sender, outbox, handover } = parts;

  async function tell(run: Run, to: MessageRef, count: number, signal: AbortSignal): Promise<void> {
    await handover.beforeAnswer(run, signal);
    const { parcels = [], changes } = await sender.progress(to, describe(run, toolbox.registry));
    signal.throwIfAborted();
    const expires = Math.min(seconds(clock) + FRESH_SECONDS, to.expiresAt ?? Number.POSITIVE_INFINITY);
    // It leaves each relay's last writes to the answers, and our own copy would cost a write and tell nobody anything.
    const terms = { key: KEY, priority: "background", insist: false, expires } as const;
    await outbox.add(
      parcels.slice(0, 1).map((parcel) => ({ ...parcel, ...terms })),
      { ...changes, ...progressRows({ run: run.id, count, at: clock.now() }) },
    );
  }

  async function keepTelling(run: Run, to: MessageRef, firstMs: number, signal: AbortSignal): Promise<void> {
    await pause(clock, firstMs, signal);
    signal.throwIfAborted();
    // It may have spoken before a restart, a question or a correction.
    const stored = await readProgress(storage);
    const told = stored && idsOf(run).includes(stored.run) ? stored : undefined;
    if (told) await pause(clock, gapAfter(told.count) - Math.max(0, clock.now() - told.at), signal);
    for (let count = (told?.count ?? 0) + 1; !signal.aborted; count++) {
      // The run meets the same signer and the same disk, and reports their faults.
      await tell(run, to, count, signal).catch(() => {});
      await pause(clock, Math.max(firstMs, gapAfter(count)), signal);
    }
  }

  return async (run, signal) => {
    const { asker, conversation } = run;
    const firstMs = (settings().dm?.progress_seconds ?? DEFAULT_SECONDS) * 1000;
    if (conversation !== ADMIN || !isChat(asker) || firstMs === 0) return pipeline(run, signal);
    const ended = new AbortController();
    const stopListening = onAbort(signal, () => ended.abort());
    keepTelling(run, asker, firstMs, ended.signal).catch(() => {});
    try {
      return await pipeline(run, signal);
    } finally {
      stopListening();
      ended.abort();
      outbox.cancel(KEY);
    }
  };
}
