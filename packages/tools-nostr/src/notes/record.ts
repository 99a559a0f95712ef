// A note is an encrypted NIP-78 record (kind 30078) whose `d` tag is its name.

import { type Body, type Host, identifierOf, RECORD, type Written } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import { isoDate, refuseSecrets } from "../shared/text.ts";

/**
 * The tag `["didactyl", VERSION, "own" | "foreign"]` says whether the run that saved a note had read foreign text. It
 * is a tag so that the content stays as other runtimes expect it.
 */
const MARK = "didactyl";
/** NIP-44 version 2, or NIP-04. */
const CIPHERTEXT = /^A[A-Za-z0-9+/]{129,}={0,2}$|^[A-Za-z0-9+/=]+\?iv=[A-Za-z0-9+/=]+$/;

export interface Note {
  d: string;
  date: string | null;
  foreign?: true;
}

const markOf = (event: NostrEvent): string[] | undefined => event.tags.find(([name]) => name === MARK);

/** Whether this is another app's record, with unencrypted data in its content or its tags. */
export function isUnencrypted(event: NostrEvent): boolean {
  return event.content ? !CIPHERTEXT.test(event.content) : !markOf(event) && event.tags.length > 1;
}

export function noteOf(event: NostrEvent): Note {
  const mark = markOf(event);
  const foreign = isUnencrypted(event) || (mark !== undefined && (mark[1] !== "1" || mark[2] !== "own"));
  return { d: identifierOf(event), date: isoDate(event.created_at * 1000), ...(foreign && { foreign }) };
}

export async function contentOf(host: Host, event: NostrEvent): Promise<string> {
  return isUnencrypted(event) ? event.content : host.records.decrypt(event);
}

/** Whether saving `content` would replace text that a trusted run wrote. Throws if the record is another app's. */
export async function wouldDestroy(host: Host, event: NostrEvent | undefined, content: string): Promise<boolean> {
  if (!event) return false;
  if (isUnencrypted(event)) {
    throw new DidactylError("foreign_record", `"${identifierOf(event)}" is another app's record. Choose another name.`);
  }
  const before = await host.records.decrypt(event);
  return before !== "" && before !== content && markOf(event)?.[2] !== "foreign";
}

/** Saves a note. `approve` is told whether that destroys trusted text in the version being replaced, and may throw. */
export function writeNote(
  host: Host,
  { d, content, foreign }: { d: string; content: string; foreign: boolean },
  approve: (destroys: boolean) => void,
): Promise<Written> {
  refuseSecrets(d);
  const change = async (event: NostrEvent | undefined): Promise<Body | undefined> => {
    approve(await wouldDestroy(host, event, content));
    // The same text is not saved again. That could mark it foreign, after which it could be overwritten without
    // approval.
    if (content === (event ? await host.records.decrypt(event) : "")) return undefined;
    const others = event?.tags.filter(([name]) => name !== MARK) ?? [];
    const tags = [...others, [MARK, "1", foreign ? "foreign" : "own"]];
    return { tags, content: content && (await host.records.encrypt(content)) };
  };
  return host.store.edit({ kind: RECORD, d }, change, { mergeLater: true });
}

/** Takes the foreign mark off a note of ours. Throws if its text is no longer `content`. */
export function vouchForNote(host: Host, d: string, content: string): Promise<Written> {
  return host.store.edit({ kind: RECORD, d }, async (event) => {
    if (!event || isUnencrypted(event) || (await host.records.decrypt(event)) !== content) {
      throw new DidactylError("changed", "That note has just changed. Send /vouch to see it.");
    }
    return { tags: [...event.tags.filter(([name]) => name !== MARK), [MARK, "1", "own"]], content: event.content };
  });
}
