import type { Skill } from "@didactyl/skills";
import type { Changes, Clock } from "@didactyl/util";

/** One trigger of one skill, while it is in force. */
export interface WatchedTrigger {
  /** The skill's present version. */
  skill(): Skill;
  /** The time in milliseconds before which this trigger has nothing left to fire. */
  mark(): number;
  setMark(ms: number): Changes;
  /** Hears when it will next fire, and why it cannot. */
  report(state: { next?: number; problem?: string }): void;
  ended: AbortSignal;
}

/**
 * Gives the trigger's mark or, while that lies ahead, the time at which this was noticed. Either the mark or the clock
 * is wrong then, and we cannot tell which, so the mark is left as it is until something fires.
 */
export function markInForce(clock: Clock, watched: WatchedTrigger, slackMs: number): () => number {
  let noticedAt: number | undefined;
  return () => {
    const isAhead = watched.mark() > clock.now() + slackMs;
    noticedAt = isAhead ? Math.min(noticedAt ?? clock.now(), clock.now()) : undefined;
    return noticedAt ?? watched.mark();
  };
}
