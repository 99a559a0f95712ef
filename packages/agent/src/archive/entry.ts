import type { Changes } from "@didactyl/util";
import type { Exchange } from "../threads/exchange.ts";

/** The local rows of entries that have left the thread and are in no page yet. */
export const WAITING = "archive/";

/** What the archive keeps of an exchange. */
export interface Entry {
  id: string;
  /** Milliseconds since 1970. */
  at: number;
  /** `message`, `notice` or `summary`. */
  kind: string;
  /** What the admin typed, which is never foreign. Empty unless the kind is `message`. */
  text: string;
  answer: string;
  /** The answer was written in sight of text by others. */
  foreign?: boolean;
}

/** Undefined for an exchange that expires. */
export function entryOf(exchange: Exchange): Entry | undefined {
  const { id, at, clockAt = at, kind, text, steps, labels, expiresAt, isPlaceholder } = exchange;
  if (expiresAt !== undefined) return undefined;
  const answer = isPlaceholder ? "" : (steps.at(-1)?.content ?? "");
  const foreign = labels.includes("foreign") || undefined;
  return { id, at: clockAt, kind, text: kind === "message" ? text : "", answer, foreign };
}

/** A foreign exchange leaves twice: whole when it is set aside, and later as its placeholder. */
export const keyOf = ({ id, foreign }: Entry): string => (foreign ? `${id}.foreign` : id);

/** The rows for exchanges that leave the thread, to be written with their removal. */
export function archiveRows(gone: Exchange[], added: Exchange[]): Changes {
  // A summary that goes into the next one has not left.
  const isCarriedOn = added.some(({ kind }) => kind === "summary");
  const entries = gone.flatMap((exchange) =>
    isCarriedOn && exchange.kind === "summary" ? [] : (entryOf(exchange) ?? []),
  );
  return Object.fromEntries(entries.map((entry) => [WAITING + keyOf(entry), JSON.stringify({ version: 1, entry })]));
}
