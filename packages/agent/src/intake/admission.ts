// Turns the messages of any channel into runs. A message is recorded in the same write as its run, so it has exactly one.
import { MAX_CLOCK_SKEW } from "@didactyl/nostr";
import { nameFor } from "@didactyl/skills";
import { byteLength, type Changes, DAY, keyedQueue, seconds, union } from "@didactyl/util";
import { readLastSaid } from "../approvals/last-said.ts";
import { verdictIn } from "../approvals/verdict.ts";
import type { Channel, IncomingMessage, MessageRef, OwnMessage } from "../channels/channel.ts";
import { contextLineOf } from "../channels/quotes.ts";
import { IMMEDIATE, parseCommand } from "../commands/parse.ts";
import type { Handover } from "../presence/handover.ts";
import type { Journal } from "../runs/journal.ts";
import type { Notices } from "../runs/notices.ts";
import { POLICIES, policyOf } from "../runs/policy.ts";
import { advanceOnceWritten } from "../runs/run.ts";
import { ADMIN, CALLS, COMMANDS, type Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import { createRateLimit } from "./rate-limit.ts";
import { noticeOf, type Refused } from "./refused.ts";
import type { Seen } from "./seen.ts";

const MAX_MESSAGE_BYTES = 65_536;
const MAX_CALL_CHARACTERS = 1_000_000;
/** Runs in hand for everyone but the admin together. */
const MAX_WAITING = 500;

/** Takes a channel's messages, oldest first. If it rejects, it is safe to pass them again. */
export type Admit = (channel: Channel, messages: OwnMessage[]) => Promise<void>;

interface Parts extends Uses<"storage" | "clock" | "people" | "emit" | "redact" | "warn" | "timezone"> {
  journal: Journal;
  seen: Seen;
  notify: Notices["notify"];
  wasAnswered: Handover["wasAnswered"];
  wake(): void;
}

const isOwn = (channel: string): boolean => channel === "dm" || channel === "api";
const NOT_OWN = {
  changes: undefined,
  isOwners: undefined,
  isAside: undefined,
  toolCall: undefined,
  quote: undefined,
  askId: undefined,
};

/** The earlier of two expiries. */
const earlier = (a?: number, b?: number): number | undefined => (a && b ? Math.min(a, b) : (a ?? b));

/** A run's id is in storage keys and on relays, so the id of another channel's message is hashed, with that channel. */
const runIdOf = ({ channel, id }: MessageRef): string => (isOwn(channel) ? id : nameFor(`${channel} ${id}`));

/** A thread that others can read is never one in which private things were said. */
function conversationOf(channel: string, origin: Run["origin"], message: OwnMessage): string {
  const { sender, conversation, audience = "sender" } = message;
  if (message.isAside) return CALLS;
  if (audience === "others") return `shared:${nameFor(`${channel} ${conversation ?? sender}`)}`;
  const own = POLICIES[origin].isAttended ? ADMIN : sender;
  return conversation === undefined ? own : `${own}:${nameFor(`${channel} ${conversation}`)}`;
}

function whyUnread({ text, toolCall }: OwnMessage): string | undefined {
  if (toolCall)
    return text.length > MAX_CALL_CHARACTERS ? `The call is over ${MAX_CALL_CHARACTERS} characters long.` : undefined;
  if (text.length > MAX_MESSAGE_BYTES / 4 && byteLength(text) > MAX_MESSAGE_BYTES)
    return `That message is over my limit of ${MAX_MESSAGE_BYTES} bytes, so I did not read it.`;
  return text.trim() ? undefined : "That message was empty.";
}

export function createAdmission(parts: Parts): Admit {
  const { storage, clock, people, emit, redact, warn, timezone, journal, seen } = parts;
  const withinRate = createRateLimit(clock);
  const queue = keyedQueue();
  /** For each of the admin's keys, the `lag` of its last request. */
  const lags = new Map<string, number>();

  /** Records a message as a new run, or as the verdict that lets a waiting run go on. */
  async function record(
    origin: Run["origin"],
    asker: MessageRef,
    message: OwnMessage,
    changes: Changes,
  ): Promise<void> {
    const { text, toolCall, hops, askId } = message;
    const { isAttended, seesPrivate, labels } = POLICIES[origin];
    const conversation = conversationOf(asker.channel, origin, message);
    const report = (run: Run, shown: string): void =>
      emit("message", { run: run.id, conversation, from: asker.from, via: asker.via, text: redact(shown), askId });
    const isTyped = isAttended && !toolCall;
    const reply = { text, message: asker, conversation, quote: message.quote, lastLag: lags.get(asker.from) };
    const isAsked = isTyped && journal.runs().some(({ question }) => question);
    const lastSaid = isAsked ? await readLastSaid(storage, conversation) : undefined;
    const found = isAsked ? verdictIn({ ...reply, lastSaid }, journal.runs(), clock) : undefined;
    if (found && "run" in found) {
      // The run's answer will go to this message, and must still expire with the request.
      const by = { ...asker, expiresAt: earlier(asker.expiresAt, found.run.asker?.expiresAt) };
      const write = (next: Run): Promise<void> => storage.write({ ...changes, ...journal.row(next) });
      await advanceOnceWritten(found.run, { type: "verdict", verdict: found.verdict, by }, write);
      return report(found.run, text);
    }
    const refusal = whyUnread(message) ?? (found && "unclear" in found ? found.unclear : undefined);
    const command = isTyped ? parseCommand(text) : undefined;
    const isImmediate = isTyped && (refusal || IMMEDIATE.includes(command?.name ?? ""));
    // No model reads a command, so what it replies to must not label it.
    const quote = refusal || command ? undefined : message.quote;
    const lane = isImmediate ? COMMANDS : conversation;
    const work = refusal
      ? { text: "", end: { status: "failed", text: refusal } as const }
      : { text: toolCall ? "" : text, toolCall, hops, file: seesPrivate ? message.file : undefined };
    const run = journal.create({
      id: runIdOf(asker),
      origin,
      conversation,
      lane,
      asker,
      askId,
      labels: union(labels, quote?.labels),
      quote: quote && contextLineOf(quote),
      expiresAt: earlier(asker.expiresAt, quote?.expiresAt),
      otherQuestion: found && "leavesOpen" in found ? "open" : undefined,
      ...work,
    });
    await journal.save(run, changes);
    if (isAttended && !found && asker.lag !== undefined) lags.set(asker.from, asker.lag);
    report(run, refusal ? text.slice(0, 200) : text);
  }

  /** Why a message from someone other than the admin is dropped, if it is. */
  function whyDropped({ sender, isAutomatic }: IncomingMessage): string | undefined {
    if (isAutomatic) return "it is another agent's own answer";
    if (journal.runs().filter((run) => policyOf(run).isLimited).length >= MAX_WAITING) return "too many are waiting";
    return withinRate(sender) ? undefined : "its sender is over the rate limit";
  }

  /** What becomes of a message that may have come before, or has a date that is out of bounds. */
  async function screen(
    asker: MessageRef,
    message: IncomingMessage,
    origin: Run["origin"],
  ): Promise<"run" | "skip" | Refused["reason"]> {
    const { from, createdAt, expiresAt, lag } = asker;
    const now = seconds(clock);
    const isLive = !message.isBacklog;
    const agreesWithClock = isLive && Math.abs(now - createdAt) <= MAX_CLOCK_SKEW;
    if (agreesWithClock && lag !== undefined) await seen.confirmClock();
    if (seen.isForgotten(createdAt)) return isLive ? "early" : "skip";
    // What arrives just now from a slow phone is new, even if it is dated before the journal began.
    if (createdAt < seen.floor() && !agreesWithClock) return "early";
    if (createdAt > now + MAX_CLOCK_SKEW) {
      warn(
        "future_message",
        `A message from ${from} is dated over 15 minutes ahead, and was not run. Check both clocks.`,
      );
      return "future";
    }
    if (await parts.wasAnswered(asker)) return "skip";
    if (expiresAt !== undefined && expiresAt <= now) return "expired";
    if (createdAt < now - DAY) return "stale";
    const dropped = POLICIES[origin].isLimited && whyDropped(message);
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
    if (unanswered.length > 0) await parts.notify(noticeOf(unanswered, timezone()), rows);
    else await storage.write(rows);
    for (const { reason, message } of unanswered) {
      if (reason !== "early" || message.lag === undefined) continue;
      const dated = `is dated ${message.lag} s ago, before this journal begins, and was not run. Check both clocks.`;
      warn("early_message", `A message from ${message.from} arrived just now but ${dated}`);
    }
  }

  async function admit(channel: Channel, messages: OwnMessage[]): Promise<void> {
    const refused = new Map<string, Refused>();
    const refusedRows: Changes = {};
    const isApi = channel.name === "api";
    for (const message of isOwn(channel.name) ? messages : messages.map((each) => ({ ...each, ...NOT_OWN }))) {
      const { id, sender, text, expiresAt, via = channel.name, createdAt = seconds(clock) } = message;
      const tier = message.isOwners ? "admin" : people.tierOf(sender);
      if (tier === "stranger") continue;
      const origin = message.audience === "others" && tier === "admin" ? "contact" : tier;
      // A message with no date of its own says nothing about anyone's clock.
      const lag = message.isBacklog || message.createdAt === undefined ? undefined : seconds(clock) - createdAt;
      const asker = { channel: channel.name, id, from: sender, via, createdAt, expiresAt, lag };
      const key = runIdOf(asker);
      // Most of the API's ids are random and used once, so there is nothing to remember of them.
      const isTracked = !isApi || message.askId !== undefined;
      const isRepeat = isTracked && (await seen.has(key));
      const fate = isRepeat ? "skip" : isApi ? "run" : await screen(asker, message, origin);
      const row = fate === "future" ? seen.passedRow(key, { createdAt }) : seen.row(key, createdAt);
      const rows = { ...(isTracked && !isRepeat && row), ...message.changes };
      if (fate === "run") await record(origin, asker, message, { ...rows, ...channel.onAdmit?.(asker, text) });
      else if (fate === "skip" || !POLICIES[origin].isAttended) await storage.write(rows);
      else {
        refused.set(id, { reason: fate, message: asker, text });
        Object.assign(refusedRows, rows);
      }
    }
    if (refused.size > 0) await tellOf(channel, [...refused.values()], refusedRows);
  }

  // Nothing starts until the whole batch is in, so that a /stop further down it is in time.
  return (channel, messages) => queue.run("", () => admit(channel, messages)).finally(parts.wake);
}
