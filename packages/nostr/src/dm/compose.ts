import type { NostrEvent } from "@didactyl/signer-interface";
import { seconds } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { Parcel } from "../outbox.ts";
import type { Runtime } from "../runtime.ts";
import {
  CHAT_MESSAGE,
  cipherOf,
  FILE_MESSAGE,
  LEGACY_DM,
  type Protocol,
  rumorOf,
  sealFor,
  wrapSeal,
} from "./envelope.ts";
import { splitText } from "./split.ts";

/** The most text in one event. With padding and base64, applied twice for NIP-17, the event is just under 64 KiB. */
const PART_BYTES: Record<Protocol, number> = { nip04: 45_000, nip17: 26_000 };
const P_TAG_BYTES = 73;

export interface Draft {
  to: string;
  /** The further members of a room, each of whom gets a copy. NIP-17 only. */
  alsoTo?: string[];
  text: string;
  protocol: Protocol;
  /** The message that this answers. */
  replyTo?: { id: string; createdAt: number };
  /** Further tags. With NIP-04 they are in the clear. */
  tags?: string[][];
  /** When relays should delete it (NIP-40), in seconds. It is not sent after that. */
  expiresAt?: number;
  /** Sends a kind 15 file message, whose text is the file's URL. NIP-17 only. */
  file?: boolean;
}

export interface Composed {
  /** The id that an answer to the first part will name. */
  id: string;
  /** For the outbox: the recipient's copy, those of `alsoTo`, and our own if there is one. */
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
  const { to, protocol, replyTo, expiresAt } = draft;
  const alsoTo = protocol === "nip17" ? (draft.alsoTo ?? []) : [];
  const parts = splitText(draft.text, PART_BYTES[protocol] - alsoTo.length * P_TAG_BYTES);
  // Clients sort by date, and within a second by id. So an answer is dated after its question, whichever clock is wrong.
  const start = Math.max(seconds(clock), (replyTo?.createdAt ?? 0) + 1);
  const corrected = { ...runtime, clock: { ...clock, now: () => (start - 1) * 1000 } };
  const expiration = expiresAt === undefined ? [] : [["expiration", String(expiresAt)]];
  // Someone is waiting for an answer, so the outbox keeps trying it even after a permanent refusal.
  const insist = replyTo !== undefined;
  const templates = parts.map((content, index) => ({
    created_at: start + index,
    content,
    tags: [
      ...[to, ...alsoTo].map((reader) => ["p", reader]),
      ...(replyTo ? [["e", replyTo.id]] : []),
      ...(parts.length > 1 ? [["part", String(index + 1), String(parts.length)]] : []),
      ...(draft.tags ?? []),
      ...expiration,
    ],
  }));

  if (protocol === "nip04") {
    const events: NostrEvent[] = [];
    for (const template of templates) {
      const content = await cipherOf(signer, "nip04").encrypt(to, template.content, stopping);
      events.push(await signer.signEvent({ ...template, kind: LEGACY_DM, content }, stopping));
    }
    const parcel: Parcel = { events, route: { to: "own", mentions: [to] }, insist, expires: expiresAt };
    return { id: events[0]?.id ?? "", parcels: [parcel] };
  }

  // Without this, the same words twice in one second would have one id, and count as one message.
  const salt = replyTo ? [] : [["salt", bytesToHex(randomBytes(4))]];
  const kind = draft.file ? FILE_MESSAGE : CHAT_MESSAGE;
  const rumors = templates.map((each) => rumorOf({ ...each, kind, tags: [...each.tags, ...salt] }, pubkey));
  async function wrappedFor(reader: string): Promise<Pick<Parcel, "events" | "seals">> {
    const seals = await Promise.all(rumors.map((rumor) => sealFor(corrected, rumor, reader, expiration)));
    return { seals, events: await Promise.all(seals.map((seal) => wrapSeal(corrected, seal, reader))) };
  }
  const parcels: Parcel[] = [];
  for (const reader of [to, ...alsoTo])
    parcels.push({ ...(await wrappedFor(reader)), route: { to: "inbox", pubkey: reader }, insist, expires: expiresAt });
  if (to !== pubkey)
    parcels.push({ ...(await wrappedFor(pubkey)), route: { to: "own" }, isCopy: true, expires: expiresAt });
  return { id: rumors[0]?.id ?? "", parcels };
}
