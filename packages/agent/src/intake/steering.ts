// Which run a new message may steer (runs/steering.ts). It is settled when the message is recorded, and stored with it.
import { plainVerdict } from "../approvals/plain-words.ts";
import type { MessageRef } from "../channels/channel.ts";
import { commandOf, parseCommand } from "../commands/parse.ts";
import type { Journal } from "../runs/journal.ts";
import { ADMIN, type Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";

/** Gives the id of the run that this message of the admin's steers, if there is one. */
export type RunSteeredBy = (message: MessageRef, text: string) => string | undefined;

/** A DM in a chat, as against a call whose caller waits for an answer to it alone. */
export const isChat = (message?: MessageRef): message is MessageRef => message?.channel === "dm" && !message.isAsk;

/** A message that was found among stored ones may have been waiting together with the run's own. */
function wasWrittenDuring({ createdAt, lag }: MessageRef, asker: MessageRef, { at = 0 }: Run): boolean {
  return createdAt >= asker.createdAt && (lag !== undefined || asker.lag !== undefined || createdAt * 1000 > at);
}

export function createRunSteeredBy({ journal, settings }: Uses<"settings"> & { journal: Journal }): RunSteeredBy {
  const inLane = (): Run[] =>
    journal.runs().filter(({ lane, state }) => lane === ADMIN && state !== "awaitingApproval");
  /** A run is stored as queued until its first step, so this one was most likely under way when the process ended. */
  const [interrupted] = inLane();

  return (message, text) => {
    // A yes corrects nothing, and one that is sent twice must not hold the call that it approved.
    if (settings().dm?.steer === false || !isChat(message) || parseCommand(text) || plainVerdict(text) === "approve")
      return undefined;
    const run = inLane().find((each) => each.state === "running" || each.plan || each === interrupted);
    if (!run || !isChat(run.asker) || run.asker.from !== message.from) return undefined;
    // What follows these commands is about something else.
    const isOver = journal
      .runs()
      .some((each) => each.position > run.position && ["stop", "new"].includes(commandOf(each)?.name ?? ""));
    return !isOver && wasWrittenDuring(message, run.asker, run) ? run.id : undefined;
  };
}
