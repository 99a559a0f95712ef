// What memories, tasks and notes have in common: ids, paging, and a flag on those that were saved by a run that had
// read foreign text. Such an item may repeat that text, so a run that reads it counts as having read foreign text too.

import type { CallContext } from "@didactyl/core";
import { byteLength } from "@didactyl/util";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, randomBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { countFitting, jsonSize } from "./fit.ts";

const ID_BYTES = 6;
/** Room in a result for `success`, the notice on foreign text and the counts. */
const ENVELOPE_BYTES = 250;

export const randomId = (): string => bytesToHex(randomBytes(ID_BYTES));

/** An id for something that another runtime stored without one. */
export const idOfText = (text: string): string => bytesToHex(sha256(utf8ToBytes(text)).subarray(0, ID_BYTES));

export const isForeign = (call: CallContext): boolean => call.labels.includes("foreign");

/** For the result of a save: tells the model if what it saved was marked, and what follows from that. */
export function foreignNotice(call: CallContext): { foreign?: true; note?: string } {
  if (!isForeign(call)) return {};
  const note =
    "Saved, but marked foreign, because this run has read text by others. It will never come into your prompt by " +
    "itself, and a run that reads it must ask before it acts. If it came from your admin, tell them that /vouch " +
    "takes the mark off.";
  return { foreign: true, note };
}

/** Labels the call's result as private, and also as foreign if any item that it shows is. */
export function declareRead(call: Pick<CallContext, "reads">, shown: { foreign?: boolean }[]): void {
  call.reads(shown.some(({ foreign }) => foreign) ? ["private", "foreign"] : ["private"]);
}

/**
 * The first items that fit in a result beside the fields in `others`. It returns at least one, so that paging always
 * advances, and labels the result by those that it returns.
 */
export function page<Item extends { foreign?: boolean }>(call: CallContext, items: Item[], others: object): Item[] {
  const room = call.maxOutputBytes - ENVELOPE_BYTES - byteLength(JSON.stringify(others));
  const shown = items.slice(0, Math.max(1, countFitting(items, room, jsonSize)));
  declareRead(call, shown);
  return shown;
}
