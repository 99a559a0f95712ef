// The connection to the admin's own signer (NIP-46). It is opened for an approved act and closed soon after, and all that
// it ever asks for is a public key or a signature.
//
// A link's secret works once, and from then on the signer knows us by a client key. So that key is kept in a record,
// which a restore brings back, and it is written there before the secret is spent.
import type { Network, Records } from "@didactyl/nostr";
import type { EventTemplate, NostrEvent } from "@didactyl/signer-interface";
import {
  type BunkerOptions,
  type BunkerSession,
  type BunkerSigner,
  bunkerSessionSchema,
  connectBunker,
  parseBunkerLink,
  resumeBunker,
} from "@didactyl/signer-interface/nip46";
import { DidactylError, keyedQueue, messageOf, onAbort, timerSlot } from "@didactyl/util";
import { bytesToHex } from "@noble/hashes/utils.js";
import { npubEncode } from "nostr-tools/nip19";
import { generateSecretKey } from "nostr-tools/pure";
import * as z from "zod";
import type { Notices } from "../runs/notices.ts";
import type { Uses } from "../services.ts";
import { hashOf } from "../settings/paths.ts";

/** Notes, follows, reposts, reactions, comments and zap requests. Each is asked for by name, and no other is ever signed. */
export const ADMIN_KINDS = [1, 3, 6, 7, 16, 1111, 9734];

const PERMISSIONS = ["get_public_key", ...ADMIN_KINDS.map((kind) => `sign_event:${kind}`)].join();
const RECORD = "didactyl/admin-signer";
/** Earlier links keep their client keys, so that trying another link and going back loses nothing. */
const MAX_PAIRINGS = 5;
/** For all of one act, pairing included. The admin's next message waits meanwhile. */
const PATIENCE_MS = 45_000;
const LINGER_MS = 30_000;
const NOT_SET_UP =
  "I have no signer of the admin's, so nothing was done. Do not do it as yourself instead. To set one up, the admin " +
  'copies a bunker://… link from their signer app into the page\'s Settings, or into config.json as "admin": ' +
  '{"bunker": "…"} and restarts me. The link is a secret, so it must not be sent in a chat.';

const pairingSchema = z.looseObject({
  /** A hash of the link's key and secret. */
  link: z.string(),
  clientKey: bunkerSessionSchema.shape.clientKey,
  session: bunkerSessionSchema.optional(),
  /** The link's relays at that time. The session's own change if the signer moves. */
  linkRelays: z.array(z.string()).optional(),
});
const recordSchema = z.looseObject({ version: z.literal(1), pairings: z.array(pairingSchema) });
type Pairing = z.output<typeof pairingSchema>;

export interface AdminSigner {
  /** Throws how to set a signer up, if there is none. */
  pubkey(): string;
  /** Gives this very event with `pubkey`'s signature, or rejects. */
  sign(event: EventTemplate & { pubkey: string }, signal: AbortSignal): Promise<NostrEvent>;
  /** Rejects unless the signer answers, with the admin's key. Without `mayPair`, the link's secret is not spent. */
  check(mayPair: boolean): Promise<void>;
}

export interface SignerParts extends Uses<"settings">, Pick<Notices, "notify"> {
  network: Network;
  records: Records;
}

export function createAdminSigner({ network, records, settings, notify }: SignerParts): AdminSigner {
  const { clock, curve, transport, stopping, warn } = network;
  const record = records.json(RECORD, recordSchema);
  const queue = keyedQueue();
  const linger = timerSlot(clock);
  let open: { link: string; signer: BunkerSigner } | undefined;

  function close(): void {
    linger.clear();
    open?.signer.close();
    open = undefined;
  }
  onAbort(stopping, close);

  function configured(): { pubkey: string; link: string } {
    const { pubkey, bunker: link } = settings().admin ?? {};
    if (!link) throw new DidactylError("no_signer", NOT_SET_UP);
    if (!pubkey) throw new DidactylError("no_admin", "admin.bunker is set, but admin.pubkey is not. Set that too.");
    try {
      parseBunkerLink(link);
    } catch (error) {
      throw new DidactylError("bad_bunker_link", `admin.bunker: ${messageOf(error)}`);
    }
    return { pubkey, link };
  }

  /** Stores what `change` makes of this link's pairing, and gives the pairing that is then in force. */
  async function keep(link: string, change: (stored?: Pairing) => Pairing): Promise<Pairing> {
    let kept = change();
    await record.edit((current) => {
      const all = current?.pairings ?? [];
      kept = change(all.find((each) => each.link === link));
      const pairings = [kept, ...all.filter((each) => each.link !== link)].slice(0, MAX_PAIRINGS);
      return { ...current, version: 1, pairings };
    });
    return kept;
  }

  async function connect(text: string, mayPair: boolean, signal: AbortSignal): Promise<BunkerSigner> {
    const { bunker, relays, secret } = parseBunkerLink(text);
    // Without the relays, so that those can be corrected with no new pairing.
    const link = hashOf([bunker, secret ?? null]);
    const WebSocket = transport.WebSocket ?? globalThis.WebSocket;
    if (!WebSocket) throw new DidactylError("bad_option", "Give the transport a WebSocket, for admin.bunker.");
    const failed = (error: unknown): void => void (stopping.aborted || warn("admin_signer", messageOf(error)));
    const keepSession = (session: BunkerSession): Promise<Pairing> =>
      keep(link, (stored) => ({ ...stored, link, clientKey: session.clientKey, session, linkRelays: relays }));
    const options: BunkerOptions = {
      ...{ WebSocket, clock, curve, name: "Didactyl", permissions: PERMISSIONS },
      onAuthUrl: (url) => void notify(`Your signer wants your approval at ${url}`).catch(failed),
      onSession: (session) => void keepSession(session).catch(failed),
    };

    const stored = (await record.read())?.pairings.find((each) => each.link === link);
    if (stored?.session) {
      const isEdited = String(stored.linkRelays) !== String(relays);
      return resumeBunker({ ...stored.session, ...(isEdited && { relays }) }, { ...options, secret });
    }
    if (!mayPair) throw new DidactylError("not_paired", "I have not connected to it yet.");
    const fresh = { link, clientKey: bytesToHex(generateSecretKey()) };
    const { clientKey } = stored ?? (await keep(link, (other) => other ?? fresh));
    const signer = await connectBunker(text, { ...options, clientKey, signal });
    // If this is lost, the client key still gets us in.
    await keepSession(signer.session).catch(failed);
    return signer;
  }

  function requireAdmin(found: string, admin: string): void {
    if (found === admin) return;
    const whose = /^[\da-f]{64}$/.test(found) ? npubEncode(found) : "another key";
    const fix = "Put a link for that account in admin.bunker.";
    throw new DidactylError("bad_signer", `It signs as ${whose}, but the admin is ${npubEncode(admin)}. ${fix}`);
  }

  async function use<Value>(
    { mayPair, signal }: { mayPair: boolean; signal: AbortSignal },
    work: (signer: BunkerSigner, signal: AbortSignal) => Promise<Value>,
  ): Promise<Value> {
    signal.throwIfAborted();
    const { pubkey, link } = configured();
    const ended = new AbortController();
    const late = new DidactylError("signer_unavailable", "It did not answer in time. Open it, and try again.");
    const cleanUps = [
      clock.after(PATIENCE_MS, () => ended.abort(late)),
      onAbort(signal, () => ended.abort(signal.reason)),
    ];
    try {
      return await queue.run("", async () => {
        ended.signal.throwIfAborted();
        linger.clear();
        if (open?.link !== link) close();
        try {
          open ??= { link, signer: await connect(link, mayPair, ended.signal) };
          stopping.throwIfAborted();
          requireAdmin(open.signer.session.user, pubkey);
          return await work(open.signer, ended.signal);
        } finally {
          if (stopping.aborted) close();
          else linger.set(LINGER_MS, close);
        }
      });
    } finally {
      for (const cleanUp of cleanUps) cleanUp();
    }
  }

  return {
    pubkey: () => configured().pubkey,
    async sign({ pubkey, ...template }, signal) {
      if (pubkey !== configured().pubkey)
        throw new DidactylError("bad_signer", "The admin has changed since the question, so nothing was signed.");
      try {
        return await use({ mayPair: true, signal }, (signer, ended) => signer.signEvent(template, ended));
      } catch (error) {
        signal.throwIfAborted();
        throw new DidactylError(
          "not_signed",
          `The admin's signer gave no signature, so nothing was published. ${messageOf(error)}`,
        );
      }
    },
    check: (mayPair) =>
      use({ mayPair, signal: stopping }, async (signer, ended) =>
        requireAdmin(await signer.askPublicKey(ended), signer.session.user),
      ),
  };
}
