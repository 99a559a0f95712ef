import type { Clock } from "@didactyl/util";
import type { MessageRef } from "../channels/channel.ts";
import type { Quote } from "../channels/quotes.ts";
import { parseCommand } from "../commands/parse.ts";
import { ADMIN, type Question, type Run } from "../runs/schema.ts";
import { isOpen } from "./question.ts";

/** How far the admin's clock is taken to lag ours at most, where no message has shown it. */
const UNKNOWN_LAG_SECONDS = 60;
/** Dates are in whole seconds, and messages take a moment to arrive. */
const ROUNDING_SECONDS = 2;

const VERDICTS = ["approve", "deny", "allow"] as const;
type Verdict = (typeof VERDICTS)[number];
const BARE = new Map<string, Verdict>(Object.entries({ yes: "approve", y: "approve", no: "deny", n: "deny" } as const));

function parseVerdict(text: string): { verdict?: Verdict; code: string } {
  const plain = (words: string): string => words.toLowerCase().replace(/^[\s\p{Cf}"'`“”]+|[\s\p{Cf}"'`“”.,!]+$/gu, "");
  const command = parseCommand(text);
  if (!command) return { verdict: text.length < 20 ? BARE.get(plain(text)) : undefined, code: "" };
  const verdict = command.rest.length < 20 ? VERDICTS.find((name) => name === command.name) : undefined;
  return { verdict, code: verdict ? plain(command.rest) : "" };
}

/** Whether a run's question stands in this conversation. Unless the run has a named one, it is put in the admin's own. */
function isAskedIn(conversation: string, run: Run): boolean {
  const placeOf = (name: string): string => (name.startsWith(`${ADMIN}:`) ? name : ADMIN);
  return placeOf(run.conversation) === placeOf(conversation);
}

/** A message of the admin's, which may be a verdict. */
export interface Reply {
  text: string;
  message: MessageRef;
  conversation: string;
  quote?: Quote;
  /** The `lag` of the sender's last message that arrived live. */
  lastLag?: number;
}

/** Whether a bare "yes" was written after the question. One that was written before it was meant for something else. */
function isWrittenAfter({ message, lastLag }: Reply, { asker }: Run, { askedAt }: Question): boolean {
  const request = asker?.from === message.from && asker.channel === message.channel ? asker : undefined;
  if (request && message.createdAt < request.createdAt) return false;
  // How far the phone's clock is from ours shows in an earlier message. A reply cannot arrive before it was written,
  // so if its own lag is much less, that message was only delivered late.
  const lag = request?.lag ?? lastLag;
  const isLagKnown = lag !== undefined && lag <= (message.lag ?? lag) + UNKNOWN_LAG_SECONDS;
  return message.createdAt + (isLagKnown ? lag + ROUNDING_SECONDS : UNKNOWN_LAG_SECONDS) >= askedAt / 1000;
}

function askForCode(opening: string, verdict: Verdict, questions: Question[]): { unclear: string } {
  return { unclear: [opening, ...questions.map(({ code, tool }) => `/${verdict} ${code} for ${tool}`)].join("\n") };
}

/**
 * If the message answers an open question, gives the verdict and the run that asked. For a bare "yes" or "no" that
 * may or may not be meant for one, gives what to say in return.
 */
export function verdictIn(
  reply: Reply,
  runs: Run[],
  clock: Clock,
): { run: Run; verdict: Verdict } | { unclear: string } | undefined {
  const { text, conversation, quote } = reply;
  const { verdict, code: typedCode } = parseVerdict(text);
  if (!verdict) return undefined;
  const open = runs.flatMap((run) =>
    run.question && isOpen(run.question, clock) ? { run, question: run.question } : [],
  );
  const code = typedCode || quote?.code;
  const named = open.find(({ question }) => question.code === code);
  if (named || typedCode) return named && { run: named.run, verdict };

  const here = open.filter(({ run }) => isAskedIn(conversation, run));
  const questions = here.map(({ question }) => question);
  const [only] = here;
  if (!only) return undefined;
  if (here.length > 1) return askForCode("Several questions are open. Say which:", verdict, questions);
  // Some clients tag the sender's own last message without being told to, so only a reply to our words counts here.
  if (quote && quote.kind !== "message" && quote.kind !== "unknown")
    return askForCode(
      "That replies to another message than my open question. If you mean it, say:",
      verdict,
      questions,
    );
  if (isWrittenAfter(reply, only.run, only.question)) return { run: only.run, verdict };
  return askForCode("By its date, that was written before my question. If you mean it, say:", verdict, questions);
}
