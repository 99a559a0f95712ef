import { encodingOf } from "@didactyl/util";

/**
 * Whether a text or a file holds an `nsec`. Such a thing must not be stored in a skill, which can be made public.
 *
 * @example
 * holdsSecretKey(await readFile("notes.txt"));
 */
export function holdsSecretKey(content: string | Uint8Array): boolean {
  const text = typeof content === "string" ? content : new TextDecoder(encodingOf(content)).decode(content);
  return /\bnsec1[a-z\d]{58}/i.test(text);
}
