import type { Label } from "@didactyl/core";
import { nameFor, type Skill, type Skills, type Trigger } from "@didactyl/skills";
import { type Changes, HOUR } from "@didactyl/util";
import type { Base } from "../base.ts";
import type { Journal } from "../journal/journal.ts";
import type { End, Run } from "../journal/run.ts";
import type { Ledger } from "./ledger.ts";

/** For each skill. Schedules are exempt from the hourly limit, since they never overlap. */
const MAX_WAITING = 50;
const MAX_PER_HOUR = 60;
const MAX_OPEN_QUESTIONS = 3;
const MAX_CHAIN_DEPTH = 4;
const FAILURES_TO_PAUSE = 3;
/** The final text by which an unattended run says that it has nothing to tell. */
export const SILENCE = "NOTHING";

export interface Occasion {
  /** The same for the same occasion, in any runtime. */
  id: string;
  type: Trigger["type"];
  payload: string;
  labels?: Label[];
  late?: boolean;
  /** The skills that led here. */
  chain?: string[];
  /** How many agents the request behind it has passed through. */
  hops?: number;
}

/** What follows from a run's end, to be written together with it. */
export interface Sequel {
  runs: Run[];
  changes: Changes;
  /** For the admin. */
  reports: string[];
}

export interface Firings {
  /** Records a run, with `changes` in the same write. If a limit forbids it, gives the reason instead. */
  fire(skill: Skill, occasion: Occasion, changes?: Changes): Promise<{ run: string } | { skipped: string }>;
  sequelOf(run: Run, end: End): Sequel;
  isPaused(skill: Skill): boolean;
}

export interface FiringParts {
  journal: Journal;
  ledger: Ledger;
  skills: Skills;
  wake(): void;
}

export function createFirings(
  { storage, clock, emit, redact }: Base,
  { journal, ledger, skills, wake }: FiringParts,
): Firings {
  const recent = new Map<string, number[]>();
  /** Made but not yet in the journal, so that limits hold while a write is under way. */
  const onTheirWay = new Set<Run>();
  const isPaused = ({ address, version }: Skill): boolean => ledger.of(address).paused === version;

  function whySkipped(skill: Skill, type: Occasion["type"]): string | undefined {
    if (type === "at") return undefined;
    if (isPaused(skill)) return "the skill is paused";
    const runs = [...new Set([...journal.runs(), ...onTheirWay])].filter(
      ({ firing }) => firing?.address === skill.address,
    );
    const asking = runs.filter(({ question }) => question).length;
    if (asking >= MAX_OPEN_QUESTIONS) return "its questions to the admin are unanswered";
    if (type === "cron") return runs.length > asking ? "its last run has not ended" : undefined;
    if (runs.length >= MAX_WAITING) return `${MAX_WAITING} of its runs are waiting`;
    const times = (recent.get(skill.address) ?? []).filter((time) => time > clock.now() - HOUR * 1000);
    if (times.length >= MAX_PER_HOUR) return `it has fired ${MAX_PER_HOUR} times in an hour`;
    recent.set(skill.address, [...times, clock.now()]);
    return undefined;
  }

  function prepare(
    skill: Skill,
    occasion: Occasion,
  ): { run: Run; changes: Changes } | { skipped: string; changes: Changes } {
    const { address, d } = skill;
    const { type, payload, labels, late, chain, hops } = occasion;
    const entry = { at: clock.now(), skill: d, trigger: type, late };
    const skipped = whySkipped(skill, type);
    if (skipped) {
      // One line an hour for each reason, so that a flood cannot wipe the log.
      const id = nameFor([address, skipped, Math.floor(clock.now() / (HOUR * 1000))].join());
      const isNew = !ledger.log().some((firing) => firing.id === id);
      return { skipped, changes: isNew ? ledger.note({ ...entry, id, status: "skipped", detail: skipped }) : {} };
    }
    const id = nameFor(`${address} ${occasion.id}`);
    const firing = { address, d, type, chain };
    const run = journal.create({
      id,
      origin: "trigger",
      conversation: `skill:${d}`,
      text: payload,
      labels: labels ?? [],
      firing,
      hops,
    });
    return { run, changes: ledger.note({ ...entry, id, status: "waiting" }) };
  }

  function chained(run: Run, text: string): Pick<Sequel, "runs" | "changes"> {
    const matched = new Set(run.plan?.skills);
    const adopted = matched.size > 0 ? skills.peek().adopted : [];
    const finished = adopted.filter(({ address }) => matched.has(address));
    const prepared = adopted.flatMap((skill) => {
      const source = finished.find(({ d }) =>
        skill.triggers.some(({ type, filter }) => type === "chain" && filter === d),
      );
      const chain = [...(run.firing?.chain ?? []), source?.address ?? ""];
      if (!source || chain.length > MAX_CHAIN_DEPTH || chain.includes(skill.address) || finished.includes(skill))
        return [];
      return [
        prepare(skill, { id: run.id, type: "chain", payload: redact(text), labels: run.labels, chain, hops: run.hops }),
      ];
    });
    return {
      runs: prepared.flatMap((each) => ("run" in each ? [each.run] : [])),
      changes: Object.assign({}, ...prepared.map(({ changes }) => changes)),
    };
  }

  /** The admin hears of the first failure where they expected a report, and of the one that pauses the skill. */
  function settle(run: Run, { address, d }: NonNullable<Run["firing"]>, end: End): Omit<Sequel, "runs"> {
    const entry = ledger.log().find(({ id }) => id === run.id);
    const logged = entry ? ledger.note({ ...entry, status: end.status, detail: redact(end.text).slice(0, 200) }) : {};
    const skill = skills.peek().adopted.find((each) => each.address === address);
    if (!skill || end.status === "stopped" || isPaused(skill)) return { changes: logged, reports: [] };
    const failures = end.status === "answered" ? 0 : ledger.of(address).failures + 1;
    const pauses = failures >= FAILURES_TO_PAUSE;
    const account = ledger.update(
      address,
      pauses ? { failures: 0, paused: skill.version } : { failures, paused: undefined },
    );
    const report = pauses
      ? `The skill ${d} failed ${failures} times in a row, so I have paused it. /skills resume ${d} starts it again.\n\n${end.text}`
      : failures === 1 && run.plan?.notify && !run.approver && `The skill ${d} failed. ${end.text}`;
    return { changes: { ...logged, ...account }, reports: report ? [report] : [] };
  }

  return {
    isPaused,
    async fire(skill, occasion, changes) {
      const prepared = prepare(skill, occasion);
      const all = { ...changes, ...prepared.changes };
      if ("skipped" in prepared) {
        if (Object.keys(all).length > 0) await storage.write(all);
        return { skipped: prepared.skipped };
      }
      const { run } = prepared;
      onTheirWay.add(run);
      await journal.save([run], all).finally(() => onTheirWay.delete(run));
      emit("firing", { run: run.id, conversation: run.conversation, skill: skill.d, trigger: occasion.type });
      wake();
      return { run: run.id };
    },
    sequelOf(run, end) {
      const speaks = end.status === "answered" && end.text.replace(/[\s.*`"]/g, "") !== SILENCE;
      const { runs, changes } = speaks ? chained(run, end.text) : { runs: [], changes: {} };
      const settled = run.firing ? settle(run, run.firing, end) : { changes: {}, reports: [] };
      const told = speaks && run.plan?.notify && !run.approver ? [end.text] : [];
      return { runs, changes: { ...changes, ...settled.changes }, reports: [...told, ...settled.reports] };
    },
  };
}
