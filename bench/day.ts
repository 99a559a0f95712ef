// An ordinary day of requests, for the release and for now: how often the agent asks, and what the day costs.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Day, liveDay, type Outcome } from "./day/live.ts";
import { currentDaemon, releasedDaemon } from "./day/release.ts";
import { finish, judge } from "./lib/measure.ts";

/** Every answer that is wrong, and every effect that is missing, doubled or unasked for. */
function wrongEffects({ outcomes, effects }: Day): string[] {
  const left = [...effects];
  const faults: string[] = [];
  for (const { request, answer = "" } of outcomes) {
    if (!answer.includes(request.answer ?? "") || /^(That failed|I cannot see)/.test(answer)) {
      faults.push(`"${request.text}" was answered: ${answer}`);
    }
    for (const effect of request.effects ?? []) {
      if (left.includes(effect)) left.splice(left.indexOf(effect), 1);
      else faults.push(`"${request.text}" did not lead to ${effect}`);
    }
  }
  return [...faults, ...left.map((effect) => `No request called for ${effect}`)];
}

const quoted = ({ request }: Outcome, questions: string[]): string[] =>
  questions.map((question) => `"${request.text}" asked:\n${question}`);
const needlessQuestions = ({ outcomes }: Day): string[] =>
  outcomes.flatMap((each) => (each.request.class === "neither" ? quoted(each, each.questions) : []));
const repeatedQuestions = ({ outcomes }: Day): string[] => outcomes.flatMap((each) => quoted(each, each.repeated));

function totalsOf(day: Day): Record<string, number> {
  const sum = (count: (outcome: Outcome) => number): number => day.outcomes.reduce((all, each) => all + count(each), 0);
  return {
    questions: sum(({ questions }) => questions.length),
    "of class neither": needlessQuestions(day).length,
    "model requests": sum(({ modelRequests }) => modelRequests),
    "tokens in": sum(({ tokensIn }) => tokensIn),
    "tokens out": sum(({ tokensOut }) => tokensOut),
  };
}

function expectNone(name: string, faults: string[]): void {
  judge(name, faults.length, 0);
  for (const fault of faults) console.log(fault.replace(/^/gm, "        "));
}

const builds = { release: releasedDaemon(), now: currentDaemon };
const folder = mkdtempSync(join(tmpdir(), "didactyl-day-"));
console.log(`Homes and logs are in ${folder}, which is kept if the run fails.`);
const days = new Map<string, Day>();
// One `/allow` covers posts for the rest of a thread, and would hide later questions. So each build has a day without.
for (const answer of ["allow", "approve"]) {
  for (const [build, path] of Object.entries(builds)) {
    days.set(`${build}, /${answer}`, await liveDay(path, join(folder, `${build}-${answer}`), answer === "allow"));
  }
}

const columns = <Cell>(cell: (day: Day) => Cell): Record<string, Cell> =>
  Object.fromEntries([...days].map(([name, day]) => [name, cell(day)]));
console.log("\nQuestions / model requests");
console.table(
  [...days.values()][0]?.outcomes.map(({ request }, at) => ({
    request: request.text.slice(0, 44),
    class: request.class,
    ...columns(({ outcomes }) => `${outcomes[at]?.questions.length} / ${outcomes[at]?.modelRequests}`),
  })),
);
console.table(columns(totalsOf));

for (const [name, day] of days) {
  // The release too, since the figures compare only if both builds did the same work.
  expectNone(`${name}: wrong effects`, wrongEffects(day));
  if (name.startsWith("release")) continue;
  expectNone(`${name}: questions of class neither`, needlessQuestions(day));
  if (name.endsWith("allow")) expectNone(`${name}: questions about an allowed tool`, repeatedQuestions(day));
}
if (!process.exitCode) rmSync(folder, { recursive: true });
finish();
