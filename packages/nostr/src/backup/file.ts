import { type Curve, eventSchema, isAuthentic, type NostrEvent } from "@didactyl/signer-interface";
import { parseJson } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import { newestFirst } from "../events.ts";

/** A blank line, a comment or a Markdown fence. */
const NO_EVENT = /^\s*($|#|\/\/|```)/;

export interface BadLine {
  /** From 1. In a JSON array, the item's place. */
  line: number;
  problem: string;
}

/**
 * JSON Lines: one NIP-01 event a line, oldest first.
 *
 * @example
 * await writeFile("backup.jsonl", formatBackup(events));
 */
export function formatBackup(events: NostrEvent[]): string {
  return events
    .toSorted((a, b) => newestFirst(b, a))
    .map(({ id, pubkey, created_at, kind, tags, content, sig }) => {
      return `${JSON.stringify({ id, pubkey, created_at, kind, tags, content, sig })}\n`;
    })
    .join("");
}

/**
 * The events that `pubkey` signed, and what is wrong with each other line. One JSON array of events is read too.
 *
 * @example
 * const { events, bad } = parseBackup(await readFile("backup.jsonl", "utf8"), pubkey);
 * for (const { line, problem } of bad) console.warn(`Line ${line} ${problem}.`);
 */
export function parseBackup(text: string, pubkey: string, curve?: Curve): { events: NostrEvent[]; bad: BadLine[] } {
  const events: NostrEvent[] = [];
  const bad: BadLine[] = [];

  function take(value: unknown, index: number): void {
    const { data: event } = eventSchema.safeParse(value);
    const reject = (problem: string): void => void bad.push({ line: index + 1, problem });
    if (value === undefined) reject("is not JSON, or is cut short. Each event belongs on one line");
    else if (!event) reject("is not a Nostr event");
    else if (!isAuthentic(event, curve)) reject("was changed after it was signed");
    else if (event.pubkey !== pubkey) reject(`is signed by another key, ${npubEncode(event.pubkey)}`);
    else events.push(event);
  }

  const whole = parseJson(text.trim());
  if (whole !== undefined) [whole].flat().forEach(take);
  else {
    for (const [index, line] of text.split(/\r*\n|\r/).entries()) {
      if (!NO_EVENT.test(line)) take(parseJson(line.trim().replace(/,$/, "")), index);
    }
  }
  return { events, bad };
}
