import { union } from "@didactyl/util";
import { parseCommand } from "../commands/parse.ts";
import type { Asker, Run } from "../journal/run.ts";

/** How far the admin's clock may lag ours, for a bare "yes" to count as written after the question. */
const CLOCK_LAG_SECONDS = 60;

const BARE = new Map([
  ["yes", "approve"],
  ["y", "approve"],
  ["no", "deny"],
  ["n", "deny"],
]);

function verbAndCode(text: string): { verb?: string; code: string } {
  const plain = (words: string): string => words.toLowerCase().replace(/^[\s\p{Cf}"'`“”]+|[\s\p{Cf}"'`“”.,!]+$/gu, "");
  const command = parseCommand(text);
  if (!command) return { verb: text.length < 20 ? BARE.get(plain(text)) : undefined, code: "" };
  const isVerdict = ["approve", "deny", "allow"].includes(command.name) && command.rest.length < 20;
  return { verb: isVerdict ? command.name : undefined, code: isVerdict ? plain(command.rest) : "" };
}

/** If the admin's message answers an open question, gives that run and the change that lets it go on. */
export function verdictIn(text: string, asker: Asker, runs: Run[], now: number): [Run, Partial<Run>] | undefined {
  const { verb, code } = verbAndCode(text);
  if (!verb) return undefined;
  const open = runs.filter(({ question }) => question && question.expiresAt > now);
  const run = code ? open.find(({ question }) => question?.code === code) : open.length === 1 ? open[0] : undefined;
  if (!run?.question) return undefined;
  // A "yes" that was held up on its way was said to something else.
  const { askedAt, allowable, tool } = run.question;
  const notBefore = Math.max(
    askedAt / 1000 - CLOCK_LAG_SECONDS,
    run.asker?.from === asker.from ? run.asker.createdAt : 0,
  );
  if (!code && asker.createdAt < notBefore) return undefined;
  const change: Partial<Run> = {
    question: undefined,
    call: { ...run.call, verdict: verb === "deny" ? "denied" : "approved" },
    allowed: verb === "allow" && allowable ? union(run.allowed, [tool]) : run.allowed,
  };
  return [run, run.origin === "admin" ? { ...change, asker } : { ...change, approver: asker }];
}

/** What to say to a bare "yes" or "no" while several questions are open. */
export function ambiguity(text: string, runs: Run[]): string | undefined {
  const { verb, code } = verbAndCode(text);
  const open = verb && !code ? runs.flatMap(({ question }) => question ?? []) : [];
  if (open.length < 2) return undefined;
  return [
    "Several questions are open. Say which:",
    ...open.map((each) => `/${verb} ${each.code} for ${each.tool}`),
  ].join("\n");
}
