// Turns the messages of any channel into runs. A message is recorded in the same write as its run, so it has exactly one.
import { MAX_CLOCK_SKEW } from "@didactyl/nostr";
import { nameFor, timeIn } from "@didactyl/skills";
import { byteLength, type Changes, DAY, keyedQueue, seconds } from "@didactyl/util";
import { ambiguityOf, verdictIn } from "../approvals/verdict.ts";
import type { Channel, IncomingMessage, MessageRef, OwnMessage } from "../channels/channel.ts";
import { IMMEDIATE, parseCommand } from "../commands/parse.ts";
import type { Handover } from "../presence/handover.ts";
import type { Journal } from "../runs/journal.ts";
import type { Notices } from "../runs/notices.ts";
import { POLICIES, policyOf } from "../runs/policy.ts";
import { advanceOnceWritten } from "../runs/run.ts";
import { ADMIN, CALLS, COMMANDS, type Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import { createRateLimit } from "./rate-limit.ts";
import type { Seen } from "./seen.ts";

const MAX_MESSAGE_BYTES = 65_536;
const MAX_CALL_CHARACTERS = 1_000_000;
/** Runs in hand for everyone but the admin together. */
const MAX_WAITING = 500;
const MAX_NAMED = 20;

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
const NOT_OWN = { changes: undefined, isOwners: undefined, isAside: undefined, toolCall: undefined };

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

  /** Records a message as a new run, or as the verdict that lets a waiting run go on. */
  async function record(
    origin: Run["origin"],
    asker: MessageRef,
    message: OwnMessage,
    changes: Changes,
  ): Promise<void> {
    const { text, toolCall, hops } = message;
    const { isAttended, seesPrivate, labels } = POLICIES[origin];
    const conversation = conversationOf(asker.channel, origin, message);
    const report = (run: Run, shown: string): void =>
      emit("message", { run: run.id, conversation, from: asker.from, via: asker.via, text: redact(shown) });
    const isTyped = isAttended && !toolCall;
    const found = isTyped ? verdictIn(text, asker, conversation, journal.runs(), clock.now()) : undefined;
    if (found) {
      const write = (next: Run): Promise<void> => storage.write({ ...changes, ...journal.row(next) });
      await advanceOnceWritten(found.run, { type: "verdict", verdict: found.verdict, by: asker }, write);
      return report(found.run, text);
    }
    const refusal = whyUnread(message) ?? (isTyped ? ambiguityOf(text, conversation, journal.runs()) : undefined);
    const isImmediate = isTyped && (refusal || IMMEDIATE.includes(parseCommand(text)?.name ?? ""));
    const lane = isImmediate ? COMMANDS : conversation;
    const work = refusal
      ? { text: "", end: { status: "failed", text: refusal } as const }
      : { text: toolCall ? "" : text, toolCall, hops, file: seesPrivate ? message.file : undefined };
    const run = journal.create({ id: runIdOf(asker), origin, conversation, lane, asker, labels, ...work });
    await journal.save(run, changes);
    report(run, refusal ? text.slice(0, 200) : text);
  }

  /** Why a message from someone other than the admin is dropped, if it is. */
  function whyDropped({ sender, isAutomatic }: IncomingMessage): string | undefined {
    if (isAutomatic) return "it is another agent's own answer";
    if (journal.runs().filter((run) => policyOf(run).isLimited).length >= MAX_WAITING) return "too many are waiting";
    return withinRate(sender) ? undefined : "its sender is over the rate limit";
  }

  /** What becomes of a message that may have come before, or too late. */
  async function screen(
    asker: MessageRef,
    message: IncomingMessage,
    origin: Run["origin"],
  ): Promise<"run" | "skip" | "stale"> {
    const { isAttended, isLimited } = POLICIES[origin];
    const { from, createdAt } = asker;
    const now = seconds(clock);
    if (await seen.has(runIdOf(asker))) return "skip";
    if (createdAt < seen.floor()) {
      const dated = `is dated ${now - createdAt} s ago, before this journal begins, and was not run. Check both clocks.`;
      if (isAttended && !message.isBacklog)
        warn("early_message", `A message from ${from} arrived just now but ${dated}`);
      return "skip";
    }
    if (createdAt > now + MAX_CLOCK_SKEW) {
      warn(
        "future_message",
        `A message from ${from} is dated over 15 minutes ahead, and was not run. Check both clocks.`,
      );
      return "skip";
    }
    if (await parts.wasAnswered(asker)) return "skip";
    if (createdAt < now - DAY) return isAttended ? "stale" : "skip";
    const dropped = isLimited && whyDropped(message);
    if (dropped) warn("message_dropped", `A message from ${from} was dropped: ${dropped}.`);
    return dropped ? "skip" : "run";
  }

  function staleNotice(messages: { text: string; createdAt: number }[]): string {
    const named = messages.slice(-MAX_NAMED).map(({ text, createdAt }) => {
      const start = [...text.slice(0, 200).replace(/\s+/g, " ")].slice(0, 80).join("");
      return `- ${timeIn(createdAt * 1000, timezone())}: ${start}${start.length < text.length ? "…" : ""}`;
    });
    const count = messages.length === 1 ? "One message was" : `${messages.length} messages were`;
    const more = messages.length > MAX_NAMED ? ` These are the last ${MAX_NAMED}.` : "";
    return [
      `${count} over 24 hours old on arrival, so I did not act. Send again what you still want.${more}`,
      ...named,
    ].join("\n");
  }

  async function admit(channel: Channel, messages: OwnMessage[]): Promise<void> {
    const stale = new Map<string, { text: string; createdAt: number }>();
    const staleRows: Changes = {};
    // The API's ids are random and its calls are made once, so there is nothing to remember of them.
    const isApi = channel.name === "api";
    for (const message of isOwn(channel.name) ? messages : messages.map((each) => ({ ...each, ...NOT_OWN }))) {
      const { id, sender, text, via = channel.name, createdAt = seconds(clock) } = message;
      const tier = message.isOwners ? "admin" : people.tierOf(sender);
      if (tier === "stranger") continue;
      const origin = message.audience === "others" && tier === "admin" ? "contact" : tier;
      const asker = { channel: channel.name, id, from: sender, via, createdAt };
      const rows = { ...(!isApi && seen.row(runIdOf(asker), createdAt)), ...message.changes };
      const fate = isApi ? "run" : await screen(asker, message, origin);
      if (fate === "run") await record(origin, asker, message, { ...rows, ...channel.onAdmit?.(asker) });
      else if (fate === "skip") await storage.write(rows);
      else {
        stale.set(id, { text, createdAt });
        Object.assign(staleRows, rows);
      }
    }
    if (stale.size > 0) await parts.notify(staleNotice([...stale.values()]), staleRows);
  }

  // Nothing starts until the whole batch is in, so that a /stop further down it is in time.
  return (channel, messages) => queue.run("", () => admit(channel, messages)).finally(parts.wake);
}
