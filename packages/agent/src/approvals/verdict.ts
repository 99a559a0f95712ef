import type { Clock } from "@didactyl/util";
import type { MessageRef } from "../channels/channel.ts";
import type { Quote } from "../channels/quotes.ts";
import { parseCommand } from "../commands/parse.ts";
import { asksInPlace } from "../runs/policy.ts";
import type { Question, Run } from "../runs/schema.ts";
import { type LastSaid, placeOf } from "./last-said.ts";
import { parseVerdict, type Verdict } from "./parse-verdict.ts";
import { isOpen, toolsOf } from "./question.ts";

/** How far the admin's clock is taken to lag ours at most, where no message has shown it. */
const UNKNOWN_LAG_SECONDS = 60;
/** Dates are in whole seconds, and messages take a moment to arrive. */
const ROUNDING_SECONDS = 2;

/** A message of the admin's, which may be a verdict. */
export interface Reply {
  text: string;
  message: MessageRef;
  conversation: string;
  quote?: Quote;
  lastSaid?: LastSaid;
  /** The `lag` of the sender's last message that arrived live. */
  lastLag?: number;
  /** A run that has not ended has said that it is still at work, which invites an "ok". */
  followsProgress?: boolean;
}

/** Whether a bare "yes" was written after the question. One that was written before it was meant for something else. */
function isWrittenAfter({ message, lastLag, followsProgress }: Reply, { asker }: Run, { askedAt }: Question): boolean {
  const request = asker?.from === message.from && asker.channel === message.channel ? asker : undefined;
  if (request && message.createdAt < request.createdAt) return false;
  // How far the phone's clock is from ours shows in an earlier message. A reply cannot arrive before it was written,
  // so if its own lag is much less, that message was only delivered late.
  const lag = request?.lag ?? lastLag;
  const isLagKnown = lag !== undefined && lag <= (message.lag ?? lag) + UNKNOWN_LAG_SECONDS;
  // No doubt goes in its favour, and a second of the lag may be only rounding.
  if (followsProgress) return message.createdAt + (isLagKnown && lag !== 0 ? lag - 1 : 0) > askedAt / 1000;
  return message.createdAt + (isLagKnown ? lag + ROUNDING_SECONDS : UNKNOWN_LAG_SECONDS) >= askedAt / 1000;
}

/** Whether the question was put where this reply comes from. An app sees every question. */
function wasShownTo({ channel, from }: MessageRef, run: Run): boolean {
  const reader = asksInPlace(run) ? run.asker : run.approver;
  return channel === "api" || (reader ? reader.channel === channel && reader.from === from : channel === "dm");
}

/**
 * What a message means for the open questions:
 *
 * - a `verdict` on the question of `run`;
 * - `unclear`: a bare yes or no that may be meant for one, and what to say in return;
 * - `leavesOpen`: a bare yes or no to something else. It is an ordinary message, and withdraws nothing.
 */
export type Meaning = { run: Run; verdict: Verdict } | { unclear: string } | { leavesOpen: true };

/** Undefined if the message has nothing to do with an open question. */
export function verdictIn(reply: Reply, runs: Run[], clock: Clock): Meaning | undefined {
  const { text, conversation, quote, lastSaid } = reply;
  const { verdict, code: typedCode } = parseVerdict(text);
  if (!verdict) return undefined;
  const open = runs.flatMap((run) =>
    run.question && isOpen(run.question, clock) ? { run, question: run.question } : [],
  );
  const code = typedCode || quote?.code;
  const named = open.find(({ question }) => question.code === code);
  if (named || typedCode) return named && { run: named.run, verdict };

  const here = open.filter(({ run }) => placeOf(run.conversation) === placeOf(conversation));
  if (here.length === 0) return undefined;
  const choices = here.map(({ question }) => `/${verdict} ${question.code} for ${toolsOf(question).join(", ")}`);
  const askForCode = (opening: string): Meaning => ({ unclear: [opening, ...choices].join("\n") });
  const own = here.find(({ run }) => asksInPlace(run));
  // An earlier release kept no record of what it said last. Any message would have withdrawn the admin's own question.
  const last = lastSaid ? here.find(({ question }) => question.code === lastSaid.code) : own;
  if (!last) {
    // Someone whose own request is waiting most likely means that, unless they were asked something else since.
    const mayAnswerModel = lastSaid?.isModels && (lastSaid.hasQuestionMark || !own);
    if (mayAnswerModel && quote?.kind !== "question" && !parseCommand(text)) return { leavesOpen: true };
    return askForCode("I have said something else since my question, which is still open. If you mean it, say:");
  }
  // Others can time an unattended run's question, so that it arrives just ahead of a yes to another.
  if (here.length > 1 && !asksInPlace(last.run)) return askForCode("Several questions are open. Say which:");
  // Some clients tag the sender's own last message without being told to, so only a reply to our words counts here.
  if (quote && quote.kind !== "message" && (quote.kind !== "unknown" || quote.isFromTool))
    return askForCode("That replies to another message than my open question. If you mean it, say:");
  if (!wasShownTo(reply.message, last.run)) return askForCode("I asked my question elsewhere. If you mean it, say:");
  if (isWrittenAfter(reply, last.run, last.question)) return { run: last.run, verdict };
  return askForCode("By its date, that was written before my question. If you mean it, say:");
}
