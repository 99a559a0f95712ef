// Which strangers' messages are run. None of this waits in the admin's queue, and all that it keeps has a bound,
// since new keys cost nothing.
import { backoff, type Changes, keyedQueue, messageOf, pause, within } from "@didactyl/util";
import type { Channel, MessageRef, OwnMessage } from "../channels/channel.ts";
import { TOO_MANY_TURNS } from "../channels/rooms/names.ts";
import type { Drops } from "../intake/drops.ts";
import { createRateLimit, SENDER_RATE } from "../intake/rate-limit.ts";
import { createRecorder, runIdOf } from "../intake/record.ts";
import type { Seen } from "../intake/seen.ts";
import type { Budget } from "../models/budget.ts";
import type { Journal } from "../runs/journal.ts";
import { AUDIENCE } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import type { Audience } from "./options.ts";

/** An hour's answers by NIP-17, at two writes each, fit the six writes a minute that public relays allow. */
const TOTAL_RATE = { perMinute: 30, perHour: 150, perDay: 1000 };
const ADMIT_MS = 5000;
const MAX_CHARACTERS = 4000;
/** Messages that wait for `admit`, and runs that have not ended. */
const MAX_UNDECIDED = 2000;
const MAX_WAITING = 500;
const BUSY = "I cannot take more messages just now. Try again later.";
const TOO_LONG = `That message is over my limit of ${MAX_CHARACTERS} characters, so I did not read it.`;

/** `isDue` says whether a message is to be run, going by its date and by what other runtimes have answered. */
export type AdmitStranger = (
  channel: Channel,
  asker: MessageRef,
  message: OwnMessage,
  isDue: () => Promise<boolean>,
) => Promise<void>;

interface Parts extends Uses<"storage" | "clock" | "emit" | "redact" | "stopping"> {
  journal: Journal;
  seen: Seen;
  drops: Drops;
  budget: Pick<Budget, "isSpent">;
}

export function createAudienceAdmission(parts: Parts, audience: Audience): AdmitStranger {
  const { storage, clock, stopping, journal, seen, drops, budget } = parts;
  const record = createRecorder(parts);
  const senderLimit = createRateLimit(clock, SENDER_RATE, audience.rates?.sender);
  const totalLimit = createRateLimit(clock, TOTAL_RATE, audience.rates?.total);
  const [busyLimit, allBusyLimit] = [createRateLimit(clock, { perHour: 1 }), createRateLimit(clock, { perHour: 10 })];
  /** Past this, a message that was turned away gets no row, and may be looked at again after a restart. */
  const rowLimit = createRateLimit(clock, { perDay: 5000 });
  const lanes = keyedQueue();
  let undecided = 0;

  function drop(sender: string, reason: string, error?: string): void {
    const detail = `This one came from ${sender}.${error ? ` ${error}` : ""}`;
    drops.add({ code: "message_dropped", what: "Messages from the audience", reason, detail });
  }

  /** Undefined if `admit` gave no verdict. */
  async function isAdmitted(sender: string): Promise<boolean | undefined> {
    try {
      const answer = await within(clock, ADMIT_MS, (async () => ({ verdict: await audience.admit(sender) }))());
      if (answer) return answer.verdict === true;
      drop(sender, `audience.admit took over ${ADMIT_MS / 1000} seconds`);
    } catch (error) {
      drop(sender, "audience.admit threw an error", messageOf(error));
    }
    return undefined;
  }

  function whyFull({ isBacklog }: OwnMessage): string | undefined {
    if (budget.isSpent({ conversation: AUDIENCE })) return "their share of the day's budget is used up";
    if (journal.runs().filter(({ origin }) => origin === "audience").length >= MAX_WAITING)
      return `${MAX_WAITING} of their runs are waiting`;
    const met = totalLimit("", isBacklog);
    return met && `all together they are over ${met.most} ${met.span}`;
  }

  /** The message to record, which may be one that is only answered with a refusal. */
  async function decide(message: OwnMessage): Promise<OwnMessage | undefined> {
    const { sender, text } = message;
    if (message.isAutomatic)
      return void drop(sender, message.room ? TOO_MANY_TURNS : "they are another agent's own answers");
    const met = senderLimit(sender);
    if (met) drop(sender, `one sender is over ${met.most} ${met.span}`);
    // Someone over their rate costs one more call of `admit` an hour, to learn whether to tell them so.
    if (met && busyLimit(sender)) return undefined;
    const verdict = await isAdmitted(sender);
    if (verdict === false) message.onRefused?.();
    if (!verdict || stopping.aborted) return undefined;
    if (!met) {
      const full = whyFull(message);
      if (!full) return text.length > MAX_CHARACTERS ? { ...message, refusal: TOO_LONG } : message;
      drop(sender, full);
      if (busyLimit(sender)) return undefined;
    }
    return allBusyLimit() ? undefined : { ...message, refusal: BUSY };
  }

  return async (channel, asker, given, isDue) => {
    if (undecided >= MAX_UNDECIDED) return drop(asker.from, `${MAX_UNDECIDED} are waiting for audience.admit`);
    const message = { ...given, text: given.text.slice(0, MAX_CHARACTERS + 1) };
    const key = runIdOf(asker);
    async function take(): Promise<void> {
      if (stopping.aborted || (await seen.has(key)) || !(await isDue())) return;
      const admitted = await decide(message);
      if (stopping.aborted) return;
      const rows: Changes = { ...seen.row(key, asker.createdAt), ...message.changes };
      if (!admitted) return rowLimit() ? undefined : storage.write(rows).catch(() => {});
      Object.assign(rows, channel.onAdmit?.(asker, message.text));
      // It waits while storage fails, since to be passed again would count it against the rates again.
      const isRecorded = (): Promise<boolean> =>
        record("audience", asker, admitted, rows).then(
          () => true,
          () => false,
        );
      for (let failures = 0; !stopping.aborted && !(await isRecorded()); failures++)
        await pause(clock, backoff(failures), stopping);
    }
    undecided++;
    // By the key's first digit: each sender's messages stay in order, and `admit` has 16 calls open at most.
    await lanes.run(asker.from.charAt(0), take).finally(() => undecided--);
  };
}
