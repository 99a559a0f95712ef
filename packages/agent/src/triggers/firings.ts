import type { Label } from "@didactyl/core";
import type { NostrEvent } from "@didactyl/signer-interface";
import { nameFor, type Skill, type Skills, type Trigger } from "@didactyl/skills";
import { type Changes, createListeners, HOUR } from "@didactyl/util";
import type { Firing } from "../agent.ts";
import type { Drops } from "../intake/drops.ts";
import { createRateLimit } from "../intake/rate-limit.ts";
import type { Journal } from "../runs/journal.ts";
import { saysNothing } from "../runs/policy.ts";
import type { End, Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import type { TriggerLimits } from "./limits.ts";
import { afterEnd, isPausedAt } from "./pauses.ts";
import type { TriggerState } from "./state.ts";

/** For each skill. Schedules are exempt from the hourly limit, since they never overlap. */
const MAX_WAITING = 50;
const SKILL_RATE = { perHour: 60 };
const MAX_OPEN_QUESTIONS = 3;
const MAX_CHAIN_DEPTH = 4;
const PAUSED = "the skill is paused";

/** What makes a trigger fire: a time, an event, a request, or the end of another run. */
export interface FiringCause {
  /** The same in every runtime, so that a firing is not repeated after a take-over. */
  id: string;
  type: Trigger["type"];
  payload: string;
  labels?: Label[];
  /** When it fell due, in milliseconds, if any runtime would have fired it. */
  due?: number;
  late?: boolean;
  /** The skills that led here. */
  chain?: string[];
  /** How many agents the request behind it has passed through. */
  hops?: number;
  /** The author of the event behind it. */
  sender?: string;
  event?: NostrEvent;
}

/** Firings that a limit has dropped. `count` is 1 unless set, and 0 if their number is not known. */
export type Skipped = Pick<FiringCause, "type" | "late" | "sender"> & { reason: string; count?: number };

/** The id of the run that this cause starts. */
export const firingId = ({ address }: Skill, { id }: FiringCause): string => nameFor(`${address} ${id}`);

/** What follows from a run's end, to be written together with it. */
export interface FollowUp {
  runs: Run[];
  changes: Changes;
  /** For the admin. */
  reports: string[];
}

export interface Firings {
  /** Records a run, with `changes` in the same write. If a limit forbids it, gives the reason instead. */
  fire(skill: Skill, cause: FiringCause, changes?: Changes): Promise<{ run: string } | { skipped: string }>;
  /** Puts it in the trigger log, a warning and the admin's summary. */
  reportSkipped(skill: Skill, skipped: Skipped): void;
  followUpOf(run: Run, end: End): FollowUp;
  isPaused(skill: Skill): boolean;
  /** The skill's runs that have not ended. */
  inHand(skill: Skill): Run[];
  /** Hears when `fire` has recorded a run. */
  onFire(listener: () => void): void;
}

interface Parts extends Uses<"storage" | "clock" | "emit" | "redact"> {
  journal: Journal;
  triggerState: TriggerState;
  skills: Skills;
  drops: Drops;
}

export function createFirings(parts: Parts, limits: TriggerLimits = {}): Firings {
  const { storage, clock, emit, redact, journal, triggerState, skills, drops } = parts;
  const { waiting: maxWaiting = MAX_WAITING } = limits;
  const fired = createListeners();
  const skillLimit = createRateLimit(clock, SKILL_RATE, limits.skill);
  /** Made but not yet in the journal, so that limits hold while a write is under way. */
  const unsaved = new Set<Run>();
  const isPaused = (skill: Skill): boolean => isPausedAt(clock.now(), triggerState.of(skill.address), skill);

  const inHand = ({ address }: Skill): Run[] =>
    [...new Set([...journal.runs(), ...unsaved])].filter(({ firing }) => firing?.address === address);

  function whySkipped(skill: Skill, { type, chain = [] }: FiringCause): string | undefined {
    if (type === "at") return undefined;
    if (isPaused(skill)) return PAUSED;
    if (chain.length > MAX_CHAIN_DEPTH) return `the chain is over ${MAX_CHAIN_DEPTH} skills deep`;
    const runs = inHand(skill);
    const asking = runs.filter(({ question }) => question).length;
    if (asking >= MAX_OPEN_QUESTIONS) return "its questions to the admin are unanswered";
    if (type === "cron") return runs.length > asking ? "its last run has not ended" : undefined;
    if (runs.length >= maxWaiting) return `${maxWaiting} of its runs are waiting`;
    const met = skillLimit(skill.address);
    return met && `it has fired ${met.most} times in ${met.span}`;
  }

  function reportSkipped({ address, d }: Skill, { type, late, sender, reason, count = 1 }: Skipped): void {
    // One line an hour for each reason, so that a flood cannot wipe the log.
    const id = nameFor([address, reason, Math.floor(clock.now() / (HOUR * 1000))].join());
    const first: Firing = { id, at: clock.now(), skill: d, trigger: type, late, status: "skipped", detail: reason };
    const entry = triggerState.log().findLast((firing) => firing.id === id) ?? first;
    const changes = triggerState.note({ ...entry, count: (entry.count ?? 0) + count || undefined });
    const [what, detail] = [`Firings of the skill ${d}`, sender && `This one came from ${sender}.`];
    drops.add({ code: "trigger_dropped", what, reason, count, detail, isKnown: reason === PAUSED }, changes);
    if (entry === first) emit("change", { what: "triggers" });
  }

  function prepare(
    skill: Skill,
    cause: FiringCause,
  ): { run: Run; entry: Firing; changes: Changes } | { skipped: string; changes: Changes } {
    const { address, d } = skill;
    const { type, payload: text, labels = [], late, chain, hops, due, sender, event } = cause;
    const entry = { at: clock.now(), skill: d, trigger: type, late };
    const skipped = whySkipped(skill, cause);
    if (skipped) {
      reportSkipped(skill, { ...cause, reason: skipped });
      return { skipped, changes: {} };
    }
    const id = firingId(skill, cause);
    const firing = { address, d, type, chain, due, sender, event };
    const conversation = `skill:${d}`;
    const run = journal.create({ id, origin: "trigger", conversation, lane: conversation, text, labels, firing, hops });
    const waiting: Firing = { ...entry, id, status: "waiting" };
    return { run, entry: waiting, changes: triggerState.note(waiting) };
  }

  function chained(run: Run, text: string): Pick<FollowUp, "runs" | "changes"> {
    const matched = new Set(run.plan?.skills);
    const adopted = matched.size > 0 ? skills.peek().adopted : [];
    const finished = adopted.filter(({ address }) => matched.has(address));
    const prepared = adopted.flatMap((skill) => {
      const source = finished.find(({ d }) =>
        skill.triggers.some(({ type, filter }) => type === "chain" && filter === d),
      );
      const chain = [...(run.firing?.chain ?? []), source?.address ?? ""];
      if (!source || chain.includes(skill.address) || finished.includes(skill)) return [];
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
  function logEnd(run: Run, { address, d }: NonNullable<Run["firing"]>, end: End): Omit<FollowUp, "runs"> {
    const entry = triggerState.log().find(({ id }) => id === run.id);
    const logged = entry
      ? triggerState.note({ ...entry, status: end.status, detail: redact(end.text).slice(0, 200) })
      : {};
    const skill = skills.peek().adopted.find((each) => each.address === address);
    if (!skill || end.status === "stopped") return { changes: logged, reports: [] };
    const [change, notice] = afterEnd(clock.now(), triggerState.of(address), skill, end);
    const counted = triggerState.update(address, change);
    const report =
      notice ?? (change.failures === 1 && run.plan?.notify && !run.approver && `The skill ${d} failed. ${end.text}`);
    return { changes: { ...logged, ...counted }, reports: report ? [report] : [] };
  }

  return {
    isPaused,
    reportSkipped,
    inHand,
    onFire: fired.add,
    async fire(skill, cause, changes) {
      // A clock that was set back comes to the same times again. One that waits with no run was never recorded.
      const id = firingId(skill, cause);
      const isRepeat =
        journal.get(id) || triggerState.log().some((each) => each.id === id && each.status !== "waiting");
      const prepared = isRepeat ? { skipped: "it has fired for this before", changes: {} } : prepare(skill, cause);
      const all = { ...changes, ...prepared.changes };
      if ("skipped" in prepared) {
        if (Object.keys(all).length > 0) await storage.write(all);
        return { skipped: prepared.skipped };
      }
      const { run } = prepared;
      unsaved.add(run);
      await journal.save(run, all).finally(() => unsaved.delete(run));
      emit("firing", { ...prepared.entry, run: run.id, conversation: run.conversation });
      fired.emit();
      return { run: run.id };
    },
    followUpOf(run, end) {
      if (run.firing && end.isSilent) return { runs: [], changes: triggerState.skip(run.id, end.text), reports: [] };
      const speaks = end.status === "answered" && !saysNothing(end.text);
      const { runs, changes } = speaks ? chained(run, end.text) : { runs: [], changes: {} };
      const settled = run.firing ? logEnd(run, run.firing, end) : { changes: {}, reports: [] };
      const told = speaks && run.plan?.notify && !run.approver ? [end.text] : [];
      return { runs, changes: { ...changes, ...settled.changes }, reports: [...told, ...settled.reports] };
    },
  };
}
