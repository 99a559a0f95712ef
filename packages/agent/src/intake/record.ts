// Records a message that is to be run: as a new run, or as the verdict that lets a waiting run go on.
import { nameFor } from "@didactyl/skills";
import { byteLength, type Changes, union } from "@didactyl/util";
import { readLastSaid, readProgress } from "../approvals/last-said.ts";
import { verdictIn } from "../approvals/verdict.ts";
import type { MessageRef, OwnMessage } from "../channels/channel.ts";
import { appContextLine, contextLineOf } from "../channels/context-lines.ts";
import { GROUP, ROOM } from "../channels/rooms/names.ts";
import { IMMEDIATE, parseCommand } from "../commands/parse.ts";
import { withoutTokens } from "../credit/tokens.ts";
import type { Journal } from "../runs/journal.ts";
import { POLICIES } from "../runs/policy.ts";
import { advanceOnceWritten, idsOf } from "../runs/run.ts";
import { ADMIN, AUDIENCE, CALLS, COMMANDS, type Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import { conversationFor, inRun, threadOf } from "../threads/names.ts";
import type { RunSteeredBy } from "./steering.ts";

const MAX_MESSAGE_BYTES = 65_536;
const MAX_CALL_CHARACTERS = 1_000_000;

/** `changes` go in the same write. Call it for one message at a time. */
export type Recorder = (
  origin: Run["origin"],
  asker: MessageRef,
  message: OwnMessage,
  changes: Changes,
) => Promise<void>;

interface Parts extends Uses<"storage" | "clock" | "emit" | "redact"> {
  journal: Journal;
}

export const isOwn = (channel: string): boolean => ["dm", "api", ROOM, GROUP].includes(channel);

/** The earlier of two expiries. */
export const earlier = (a?: number, b?: number): number | undefined => (a && b ? Math.min(a, b) : (a ?? b));

/** A run's id is in storage keys and on relays, so the id of another channel's message is hashed, with that channel. */
export const runIdOf = ({ channel, id }: MessageRef): string => (isOwn(channel) ? id : nameFor(`${channel} ${id}`));

/** A thread that others can read is never one in which private things were said. */
function conversationOf(channel: string, origin: Run["origin"], message: OwnMessage): string {
  const { sender, conversation, audience = "sender" } = message;
  if (message.isAside) return CALLS;
  if (message.thread !== undefined) return conversationFor(message.thread);
  if (origin === "audience") {
    const isUsual = conversation === undefined && audience === "sender";
    return AUDIENCE + (isUsual ? sender : `${sender}:${nameFor(`${channel} ${audience} ${conversation}`)}`);
  }
  if (audience === "others") return `shared:${nameFor(`${channel} ${conversation ?? sender}`)}`;
  const own = POLICIES[origin].isAttended ? ADMIN : sender;
  return conversation === undefined ? own : `${own}:${nameFor(`${channel} ${conversation}`)}`;
}

const isTooLong = (text: string): boolean =>
  text.length > MAX_MESSAGE_BYTES / 4 && byteLength(text) > MAX_MESSAGE_BYTES;

function whyUnread({ text, toolCall, context }: OwnMessage): string | undefined {
  if (toolCall)
    return text.length > MAX_CALL_CHARACTERS ? `The call is over ${MAX_CALL_CHARACTERS} characters long.` : undefined;
  if (isTooLong(text) || isTooLong(context?.text ?? ""))
    return `That message${isTooLong(text) ? "" : "'s context"} is over my limit of ${MAX_MESSAGE_BYTES} bytes, so I did not read it.`;
  return text.trim() ? undefined : "That message was empty.";
}

export function createRecorder(
  { storage, clock, emit, redact, journal }: Parts,
  runSteeredBy?: RunSteeredBy,
): Recorder {
  /** For each of the admin's keys, the `lag` of its last request. */
  const lags = new Map<string, number>();

  return async (origin, asker, message, changes) => {
    const { text, toolCall, hops, askId, isLiteral, stops } = message;
    const { isAttended, seesPrivate, labels } = POLICIES[origin];
    const conversation = conversationOf(asker.channel, origin, message);
    function report(run: Run, shown: string): void {
      // A verdict on a named thread's question belongs in that thread, wherever it was given.
      const place = inRun(threadOf(run.conversation) === undefined ? { id: run.id, conversation } : run);
      emit("message", { ...place, from: asker.from, via: asker.via, text: withoutTokens(redact(shown)), askId });
    }
    /** It may be a command or a verdict. */
    const isTyped = isAttended && !toolCall && !(isLiteral && parseCommand(text));
    const reply = { text, message: asker, conversation, quote: message.quote, lastLag: lags.get(asker.from) };
    const isAsked = isTyped && journal.runs().some(({ question }) => question);
    const lastSaid = isAsked ? await readLastSaid(storage, conversation) : undefined;
    const progress = isAsked ? await readProgress(storage) : undefined;
    const followsProgress = progress && journal.runs().flatMap(idsOf).includes(progress.run);
    const found = isAsked ? verdictIn({ ...reply, lastSaid, followsProgress }, journal.runs(), clock) : undefined;
    if (found && "run" in found) {
      // The run's answer will go to this message, and must still expire with the request.
      const by = { ...asker, expiresAt: earlier(asker.expiresAt, found.run.asker?.expiresAt) };
      const write = (next: Run): Promise<void> => storage.write({ ...changes, ...journal.row(next) });
      await advanceOnceWritten(found.run, { type: "verdict", verdict: found.verdict, by }, write);
      return report(found.run, text);
    }
    const refusal = message.refusal ?? whyUnread(message) ?? (found && "unclear" in found ? found.unclear : undefined);
    const command = isTyped ? parseCommand(text) : undefined;
    const isImmediate = isAttended && !toolCall && (refusal || IMMEDIATE.includes(command?.name ?? ""));
    // No model reads a command, so what it replies to must not label it.
    const { quote, context }: Partial<OwnMessage> = refusal || command ? {} : message;
    // The admin waits for nobody else, in a room either.
    const lane = isImmediate ? COMMANDS : origin === "adminInRoom" ? `${conversation}:admin` : conversation;
    const work = refusal
      ? { text: "", end: { status: "failed", text: refusal } as const }
      : { text: toolCall ? "" : text, toolCall, hops, isLiteral, stops, file: seesPrivate ? message.file : undefined };
    const run = journal.create({
      id: runIdOf(asker),
      origin,
      conversation,
      lane,
      asker,
      askId,
      labels: union(labels, quote?.labels, context?.labels),
      quote: context ? appContextLine(context, redact) : quote && contextLineOf(quote),
      expiresAt: earlier(asker.expiresAt, quote?.expiresAt),
      otherQuestion: found && "leavesOpen" in found ? "open" : undefined,
      steers: lane === ADMIN ? runSteeredBy?.(asker, text) : undefined,
      ...work,
    });
    await journal.save(run, changes);
    if (isAttended && !found && asker.lag !== undefined) lags.set(asker.from, asker.lag);
    report(run, refusal ? text.slice(0, 200) : text);
  };
}
