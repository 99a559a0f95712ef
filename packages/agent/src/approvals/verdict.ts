import type { MessageRef } from "../channels/channel.ts";
import { parseCommand } from "../commands/parse.ts";
import { ADMIN, type Run } from "../runs/schema.ts";

/** How far the admin's clock may lag ours, for a bare "yes" to count as written after the question. */
const CLOCK_LAG_SECONDS = 60;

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

/** If the admin's message answers an open question, gives the verdict and the run that asked. */
export function verdictIn(
  text: string,
  message: MessageRef,
  conversation: string,
  runs: Run[],
  now: number,
): { run: Run; verdict: Verdict } | undefined {
  const { verdict, code } = parseVerdict(text);
  if (!verdict) return undefined;
  const open = runs.filter((run) => (run.question?.expiresAt ?? 0) > now && (code || isAskedIn(conversation, run)));
  const run = code ? open.find(({ question }) => question?.code === code) : open.length === 1 ? open[0] : undefined;
  if (!run?.question) return undefined;
  // A bare "yes" that was written before the question was meant for something else.
  const requestedAt = run.asker?.from === message.from ? run.asker.createdAt : 0;
  const notBefore = Math.max(run.question.askedAt / 1000 - CLOCK_LAG_SECONDS, requestedAt);
  return code || message.createdAt >= notBefore ? { run, verdict } : undefined;
}

/** What to say to a bare "yes" or "no" while several questions are open. */
export function ambiguityOf(text: string, conversation: string, runs: Run[]): string | undefined {
  const { verdict, code } = parseVerdict(text);
  const open = verdict && !code ? runs.flatMap((run) => (isAskedIn(conversation, run) && run.question) || []) : [];
  if (open.length < 2) return undefined;
  return [
    "Several questions are open. Say which:",
    ...open.map((each) => `/${verdict} ${each.code} for ${each.tool}`),
  ].join("\n");
}
