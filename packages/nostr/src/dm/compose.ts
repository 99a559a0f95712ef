import type { NostrEvent } from "@didactyl/signer-interface";
import { DAY, seconds } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { Parcel } from "../outbox.ts";
import type { Runtime } from "../runtime.ts";
import { CHAT_MESSAGE, cipherOf, FILE_MESSAGE, LEGACY_DM, type Protocol, rumorOf, wrap } from "./envelope.ts";
import { splitText } from "./split.ts";

/** The most text in one event. With padding and base64, applied twice for NIP-17, the event is just under 64 KiB. */
const PART_BYTES: Record<Protocol, number> = { nip04: 45_000, nip17: 26_000 };

export interface Draft {
  to: string;
  text: string;
  protocol: Protocol;
  /** The message that this answers. */
  replyTo?: { id: string; createdAt: number };
  /** Further tags. With NIP-04 they are in the clear. */
  tags?: string[][];
  /** Sends a kind 15 file message, whose text is the file's URL. NIP-17 only. */
  file?: boolean;
}

export interface Composed {
  /** The id that an answer to the first part will name. */
  id: string;
  /** For the outbox: the recipient's copy, then our own if there is one. */
  parcels: Parcel[];
}

/**
 * Encrypts and signs a DM of any length. Nothing is published.
 *
 * @example
 * const { parcels } = await composeMessage(network, { to: pubkey, text: "Hello", protocol: "nip17" });
 * await network.outbox.add(parcels);
 */
export async function composeMessage(
  runtime: Omit<Runtime, "storage" | "transport" | "warn">,
  draft: Draft,
): Promise<Composed> {
  const { pubkey, signer, clock, stopping } = runtime;
  const { to, protocol, replyTo } = draft;
  const parts = splitText(draft.text, PART_BYTES[protocol]);
  const now = seconds(clock);
  // Clients sort by date. If the sender's clock runs a little ahead, date the answer no earlier than the question.
  const start = Math.max(now, Math.min(replyTo?.createdAt ?? 0, now + 50));
  // Someone is waiting for an answer, so the outbox keeps trying it even after a permanent refusal.
  const insist = replyTo !== undefined;
  const templates = parts.map((content, index) => ({
    created_at: start + index,
    content,
    tags: [
      ["p", to],
      ...(replyTo ? [["e", replyTo.id]] : []),
      ...(parts.length > 1 ? [["part", String(index + 1), String(parts.length)]] : []),
      ...(draft.tags ?? []),
    ],
  }));

  if (protocol === "nip04") {
    const events: NostrEvent[] = [];
    for (const template of templates) {
      const content = await cipherOf(signer, "nip04").encrypt(to, template.content, stopping);
      events.push(await signer.signEvent({ ...template, kind: LEGACY_DM, content }, stopping));
    }
    return { id: events[0]?.id ?? "", parcels: [{ events, route: { to: "own", mentions: [to] }, insist }] };
  }

  // Without this, the same words twice in one second would have one id, and count as one message.
  const salt = replyTo ? [] : [["salt", bytesToHex(randomBytes(4))]];
  const kind = draft.file ? FILE_MESSAGE : CHAT_MESSAGE;
  const rumors = templates.map((each) => rumorOf({ ...each, kind, tags: [...each.tags, ...salt] }, pubkey));
  const wrapsFor = (reader: string): Promise<NostrEvent[]> =>
    Promise.all(rumors.map((rumor) => wrap(runtime, rumor, reader)));
  const parcels: Parcel[] = [{ events: await wrapsFor(to), route: { to: "inbox", pubkey: to }, insist }];
  if (to !== pubkey) parcels.push({ events: await wrapsFor(pubkey), route: { to: "own" }, expires: now + DAY });
  return { id: rumors[0]?.id ?? "", parcels };
}
