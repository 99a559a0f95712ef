// A skill that keeps failing is paused. If it was the model that failed, the pause ends by itself. The next failure
// then starts a longer one, and the first success ends them.
import type { Skill } from "@didactyl/skills";
import { DAY, MINUTE } from "@didactyl/util";
import type { End } from "../runs/schema.ts";
import type { SkillRow } from "./state.ts";

const FAILURES_TO_PAUSE = 3;
const FIRST_PAUSE_MS = MINUTE * 1000;
const LONGEST_PAUSE_MS = 15 * MINUTE * 1000;

export function isPausedAt(now: number, { paused, outage }: SkillRow, { version }: Skill): boolean {
  // A clock that was set back must not prolong the pause.
  return paused === version && (!outage || (now >= outage.at && now < outage.at + outage.ms));
}

/** How a run's end changes its skill's row, and what the admin is told if that pauses the skill. */
export function afterEnd(now: number, row: SkillRow, skill: Skill, end: End): [Partial<SkillRow>, notice?: string] {
  const wasPaused = row.paused === skill.version;
  const outage = wasPaused ? row.outage : undefined;
  if (wasPaused && !outage) return [{}];
  const running = { paused: undefined, outage: undefined };
  if (end.status === "answered") return [{ ...running, failures: 0 }];
  if (isPausedAt(now, row, skill)) return [{}];
  if (outage && end.isOutage) return [{ outage: { at: now, ms: Math.min(2 * outage.ms, LONGEST_PAUSE_MS) } }];

  const failures = row.failures + 1;
  if (failures < FAILURES_TO_PAUSE) return [{ ...running, failures }];
  const paused = { failures: 0, paused: skill.version, outage: undefined };
  const notice = (next: string): string =>
    `The skill ${skill.d} failed ${failures} times in a row, so I have paused it. ${next}\n\n${end.text}`;
  if (!end.isOutage) return [paused, notice(`/skills resume ${skill.d} starts it again.`)];
  const waiting = { ...paused, outage: { at: now, ms: FIRST_PAUSE_MS } };
  // A model that comes and goes is worth one notice a day.
  if (row.outageToldAt !== undefined && Math.abs(now - row.outageToldAt) < DAY * 1000) return [waiting];
  return [{ ...waiting, outageToldAt: now }, notice("It resumes by itself once the model answers again.")];
}
