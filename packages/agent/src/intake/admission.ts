// Turns the messages of any channel into runs. A message is recorded in the same write as its run, so it has exactly one.
import { MAX_CLOCK_SKEW } from "@didactyl/nostr";
import { type Changes, DAY, keyedQueue, seconds, union } from "@didactyl/util";
import type { AdmitStranger } from "../audience/admission.ts";
import type { Channel, MessageRef, OwnMessage } from "../channels/channel.ts";
import { TOO_MANY_TURNS } from "../channels/rooms/names.ts";
import { withoutTokens } from "../credit/tokens.ts";
import type { Handover } from "../presence/handover.ts";
import type { Journal } from "../runs/journal.ts";
import type { Notices } from "../runs/notices.ts";
import { POLICIES, policyOf } from "../runs/policy.ts";
import type { Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import type { Tier } from "./people.ts";
import { createRateLimit, SENDER_RATE } from "./rate-limit.ts";
import { createRecorder, isOwn, runIdOf } from "./record.ts";
import type { Refused } from "./refused.ts";
import { guardingSecrets } from "./secrets.ts";
import type { Seen } from "./seen.ts";
import { createRunSteeredBy } from "./steering.ts";

/** Runs in hand for contacts, peers and triggers together. */
const MAX_WAITING = 500;

/** Takes a channel's messages, oldest first. If it rejects, it is safe to pass them again. */
export type Admit = (channel: Channel, messages: OwnMessage[]) => Promise<void>;

interface Parts extends Uses<"storage" | "clock" | "people" | "emit" | "redact" | "warn" | "timezone" | "settings"> {
  journal: Journal;
  seen: Seen;
  notify: Notices["notify"];
  wasAnswered: Handover["wasAnswered"];
  admitStranger?: AdmitStranger;
  wake(): void;
}

const NOT_OWN = {
  changes: undefined,
  isOwners: undefined,
  isAsk: undefined,
  isAside: undefined,
  toolCall: undefined,
  quote: undefined,
  askId: undefined,
  thread: undefined,
  context: undefined,
  isLiteral: undefined,
  stops: undefined,
  refusal: undefined,
  onRefused: undefined,
  room: undefined,
};

export function createAdmission(parts: Parts): Admit {
  const { storage, clock, people, warn, timezone, journal, seen } = parts;
  const senderLimit = createRateLimit(clock, SENDER_RATE);
  const queue = keyedQueue();
  const record = createRecorder(parts, createRunSteeredBy(parts));

  /** Why a message from someone other than the admin is dropped, if it is. */
  function whyDropped({ sender, isAutomatic, room }: OwnMessage): string | undefined {
    if (isAutomatic) return room ? TOO_MANY_TURNS : "it is another agent's own answer";
    const waiting = journal
      .runs()
      .map(policyOf)
      .filter(({ isLimited, isPublic }) => isLimited && !isPublic);
    if (waiting.length >= MAX_WAITING) return "too many are waiting";
    return senderLimit(sender) && "its sender is over the rate limit";
  }

  /** What becomes of a message that may have come before, or has a date that is out of bounds. */
  async function screen(
    asker: MessageRef,
    message: OwnMessage,
    origin: Run["origin"],
  ): Promise<"run" | "skip" | Refused["reason"]> {
    const { from, createdAt, expiresAt, lag } = asker;
    const now = seconds(clock);
    const { isLimited, isPublic } = POLICIES[origin];
    const isLive = !message.isBacklog;
    const agreesWithClock = isLive && Math.abs(now - createdAt) <= MAX_CLOCK_SKEW;
    // Anyone can send messages of any date, so those of the public say nothing about our clock.
    if (agreesWithClock && lag !== undefined && !isPublic) await seen.confirmClock();
    if (seen.isForgotten(createdAt)) return isLive ? "early" : "skip";
    // What arrives just now from a slow phone is new, even if it is dated before the journal began.
    if (createdAt < seen.floor() && !agreesWithClock) return "early";
    if (createdAt > now + MAX_CLOCK_SKEW) {
      if (!isPublic)
        warn(
          "future_message",
          `A message from ${from} is dated over 15 minutes ahead, and was not run. Check both clocks.`,
        );
      return "future";
    }
    if (await parts.wasAnswered(asker)) return "skip";
    if (expiresAt !== undefined && expiresAt <= now) return "expired";
    if (createdAt < now - DAY) return "stale";
    const dropped = isLimited && !isPublic && whyDropped(message);
    if (dropped) warn("message_dropped", `A message from ${from} was dropped: ${dropped}.`);
    return dropped ? "skip" : "run";
  }

  /** Names the admin's refused messages in one notice, and writes `rows` with it. */
  async function tellOf(channel: Channel, refused: Refused[], rows: Changes): Promise<void> {
    // A message from before the floor may well have been answered, by another runtime or under an earlier journal.
    const early = refused.flatMap(({ reason, message }) => (reason === "early" ? message : []));
    const since = Math.min(...early.map(({ createdAt }) => createdAt)) - MAX_CLOCK_SKEW;
    const searches = union(early.map(({ via }) => via)).map((via) => channel.answeredSince?.(via, since) ?? []);
    const answered = new Set((await Promise.all(searches)).flat());
    const unanswered = refused.filter(({ message }) => !answered.has(message.id));
    if (unanswered.length > 0)
      await parts.notify((await import("./refused.ts")).noticeOf(unanswered, timezone()), rows);
    else await storage.write(rows);
    for (const { reason, message } of unanswered) {
      if (reason !== "early" || message.lag === undefined) continue;
      const dated = `is dated ${message.lag} s ago, before this journal begins, and was not run. Check both clocks.`;
      warn("early_message", `A message from ${message.from} arrived just now but ${dated}`);
    }
  }

  const tierOf = ({ isOwners, sender }: OwnMessage): Tier => (isOwners ? "admin" : people.tierOf(sender));

  function askerOf(channel: Channel, message: OwnMessage): MessageRef {
    const { id, sender, expiresAt, isAsk, room, via = channel.name, createdAt = seconds(clock) } = message;
    // A message with no date of its own says nothing about anyone's clock.
    const lag = message.isBacklog || message.createdAt === undefined ? undefined : seconds(clock) - createdAt;
    return { channel: channel.name, id, from: sender, via, createdAt, expiresAt, lag, isAsk, room };
  }

  async function admitStranger(channel: Channel, message: OwnMessage): Promise<void> {
    const asker = askerOf(channel, message);
    const isDue = async (): Promise<boolean> => (await screen(asker, message, "audience")) === "run";
    await parts.admitStranger?.(channel, asker, message, isDue);
    if (journal.get(runIdOf(asker))) await queue.run("", async () => parts.wake());
  }

  async function admit(channel: Channel, messages: OwnMessage[]): Promise<void> {
    const refused = new Map<string, Refused>();
    const refusedRows: Changes = {};
    const isApi = channel.name === "api";
    for (const message of messages) {
      const tier = tierOf(message);
      if (tier === "stranger" || tier === "audience") continue;
      const inPublic = message.room ? "adminInRoom" : "contact";
      const origin = message.audience === "others" && tier === "admin" ? inPublic : tier;
      const asker = askerOf(channel, message);
      const { id, createdAt } = asker;
      const key = runIdOf(asker);
      // Most of the API's ids are random and used once, so there is nothing to remember of them.
      const isTracked = !isApi || message.askId !== undefined;
      const isRepeat = isTracked && (await seen.has(key));
      const fate = isRepeat ? "skip" : isApi ? "run" : await screen(asker, message, origin);
      const row = fate === "future" ? seen.passedRow(key, { createdAt }) : seen.row(key, createdAt);
      const rows = { ...(isTracked && !isRepeat && row), ...message.changes };
      const read = origin === "admin" ? guardingSecrets(message, parts.settings()) : message;
      const text = withoutTokens((read.refusal ? read : message).text);
      if (fate === "run") await record(origin, asker, read, { ...rows, ...channel.onAdmit?.(asker, text) });
      else if (fate === "skip" || POLICIES[origin].isLimited) await storage.write(rows);
      else {
        refused.set(id, { reason: fate, message: asker, text });
        Object.assign(refusedRows, rows);
      }
    }
    if (refused.size > 0) await tellOf(channel, [...refused.values()], refusedRows);
  }

  return async (channel, given) => {
    const messages = isOwn(channel.name) ? given : given.map((each) => ({ ...each, ...NOT_OWN }));
    const strangers = messages.filter((message) => tierOf(message) === "audience");
    // Nothing starts until the whole batch is in, so that a /stop further down it is in time.
    if (strangers.length === 0 || strangers.length < messages.length)
      await queue.run("", () => admit(channel, messages)).finally(parts.wake);
    await Promise.all(strangers.map((message) => admitStranger(channel, message)));
  };
}
