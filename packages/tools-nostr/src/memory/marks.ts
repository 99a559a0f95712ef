import type { CallContext } from "@didactyl/core";
import { byteLength } from "@didactyl/util";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, randomBytes, utf8ToBytes } from "@noble/hashes/utils.js";

const ID_BYTES = 6;
/** Room in a result for `success`, the notice on foreign text and the counts. */
const ENVELOPE_BYTES = 250;

export const randomId = (): string => bytesToHex(randomBytes(ID_BYTES));

/** An id for something that another runtime stored without one. */
export const idOfText = (text: string): string => bytesToHex(sha256(utf8ToBytes(text)).subarray(0, ID_BYTES));

export const isForeign = (call: CallContext): boolean => call.labels.includes("foreign");

/** Narrows a reader's labels to those of what it shows. */
export function declareRead(call: CallContext, shown: { foreign?: boolean }[]): void {
  call.reads(shown.some(({ foreign }) => foreign) ? ["private", "foreign"] : ["private"]);
}

/** The first items that fit in a result beside `others`, labelling the run by them. One at least, so paging moves on. */
export function page<Item extends { foreign?: boolean }>(call: CallContext, items: Item[], others: object): Item[] {
  let room = call.maxOutputBytes - ENVELOPE_BYTES - byteLength(JSON.stringify(others));
  const end = items.findIndex((item, index) => {
    room -= byteLength(JSON.stringify(item)) + 1;
    return room < 0 && index > 0;
  });
  const shown = end < 0 ? items : items.slice(0, end);
  declareRead(call, shown);
  return shown;
}
