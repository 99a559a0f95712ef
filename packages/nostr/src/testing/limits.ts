import { type Clock, HOUR, seconds } from "@didactyl/util";
import type { RelayFaults, SessionHost } from "./session.ts";

export interface WriteCounts {
  sent: number;
  refused: number;
  bans: number;
}

/** The limits of a public relay on what is written to it. All clients share them, as if at one address. */
export function createLimits(
  faults: RelayFaults,
  clock: Clock,
): Pick<SessionHost, "checkLimits"> & { counts: WriteCounts } {
  const counts = { sent: 0, refused: 0, bans: 0 };
  let tokens = Number.POSITIVE_INFINITY;
  let countedAt = clock.now();
  let refusedAt: number[] = [];
  let bannedUntil = 0;

  function checkRate({ perMinute, banAfter = Number.POSITIVE_INFINITY }: NonNullable<RelayFaults["writeLimit"]>) {
    const now = clock.now();
    tokens = Math.min(perMinute, tokens + (Math.max(0, now - countedAt) * perMinute) / 60_000);
    countedAt = now;
    if (now >= bannedUntil && tokens >= 1) return void tokens--;
    counts.refused++;
    refusedAt = [...refusedAt.filter((at) => at > now - HOUR * 1000), now];
    if (now >= bannedUntil && refusedAt.length > banAfter) {
      bannedUntil = now + HOUR * 1000;
      counts.bans++;
    }
    return now < bannedUntil ? "banned: you kept writing past the limit" : "rate-limited: too many writes";
  }

  return {
    counts,
    checkLimits({ created_at }) {
      counts.sent++;
      const { past = Number.POSITIVE_INFINITY, future = Number.POSITIVE_INFINITY } = faults.dateLimit ?? {};
      if (created_at < seconds(clock) - past) return "invalid: created_at is too early";
      if (created_at > seconds(clock) + future) return "invalid: created_at is too late";
      return faults.writeLimit && checkRate(faults.writeLimit);
    },
  };
}
