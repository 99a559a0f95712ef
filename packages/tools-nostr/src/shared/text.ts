import { DidactylError, startOf } from "@didactyl/util";
import * as z from "zod";

/** Also matches a key that is cut short, but not prose about "nsec1…". */
const SECRET_KEY = /(nsec|ncryptsec)1[02-9ac-hj-np-z]{30}/i;

/** Throws if any text in the value holds a secret key. */
export function refuseSecrets(value: unknown): void {
  if (SECRET_KEY.test(JSON.stringify(value))) {
    throw new DidactylError("secret_key", "That holds a secret key (nsec1…), so nothing was sent. Leave the key out.");
  }
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${startOf(text, length)}…`;
}

/** ISO 8601 in whole seconds, or null if `time` (milliseconds or text) is not a date. */
export const isoDate = (time: number | string): string | null => new Date(time).toJSON()?.replace(/\.\d+/, "") ?? null;

/** A text field in someone else's JSON: cut to length, and left out if it is blank or no text. */
export const looseText = (length: number) =>
  z
    .string()
    .transform((value) => shorten(value.trim(), length) || undefined)
    .optional()
    .catch(undefined);
