// NIP-46: signing with a key that stays in another program, the "bunker".
//
// The app has a key of its own, the client key. It sends the bunker JSON requests, such as `sign_event`, as encrypted
// kind 24133 events through relays, and gets answers the same way. The bunker's key need not be the user's, so we ask
// for that with `get_public_key`.
//
// Either side can start the pairing: the bunker shows a `bunker://` link (`connectBunker`), or the app shows a
// `nostrconnect://` link (`inviteBunker`). Both give a session to store and pass to `resumeBunker` later.
//
// nip46/channel.ts matches answers to requests and resends lost ones. nip46/relay-set.ts follows the bunker to other
// relays. nip46/relay.ts keeps one relay connected, and sends it requests at the speed that nip46/pace.ts allows.

import { DidactylError, oneLine, parseJson } from "@didactyl/util";
import { bytesToHex } from "@noble/hashes/utils.js";
import * as z from "zod";
import { unsignedEventSchema } from "./event-schema.ts";
import { type BunkerOptions, type Channel, openChannel, RANK, randomId } from "./nip46/channel.ts";
import { parseBunkerLink, parseRelays } from "./nip46/link.ts";
import { PERMISSIONS } from "./nip46/permissions.ts";
import { type CipherName, checkedCipher, checkedSignature, Refusal, waitIfRefused } from "./remote.ts";
import { parseSecretKey } from "./secret-key.ts";
import type { Cipher, Signer } from "./signer.ts";

export type { WebSocketClass, WebSocketLike } from "@didactyl/util";
export type { BunkerOptions } from "./nip46/channel.ts";
export { type BunkerLink, parseBunkerLink } from "./nip46/link.ts";
export { isRefusal } from "./remote.ts";

/** After `connect` fails, how long we wait for `get_public_key` to show that we were paired already. */
const SECOND_CHANCE_MS = 3000;
const hexKey = unsignedEventSchema.shape.pubkey;

/** What an app stores in order to resume. Whoever has `clientKey` can use the bunker, so keep it private. */
export const bunkerSessionSchema = z.object({
  version: z.literal(1),
  clientKey: hexKey,
  bunker: hexKey,
  relays: z.array(z.string()),
  user: hexKey,
});
export type BunkerSession = z.infer<typeof bunkerSessionSchema>;

export interface BunkerSigner extends Signer {
  nip04: Cipher;
  nip44: Cipher;
  /** Its `relays` change if the bunker moves. `onSession` hears of that. */
  session: BunkerSession;
  /** Asks the bunker whose key it signs with now. `getPublicKey` gives the one from the pairing, with no request. */
  askPublicKey(signal?: AbortSignal): Promise<string>;
  /** Rejects what is waiting, and leaves no socket or timer. The session stays valid. */
  close(): void;
}

export interface PairingOptions extends BunkerOptions {
  /** The app's own secret key. Store it first: the bunker may accept it just before a crash, and only once. */
  clientKey: string | Uint8Array;
  signal?: AbortSignal;
}

function connectParams(bunker: string, secret = "", { name, permissions = PERMISSIONS }: BunkerOptions): string[] {
  return [bunker, secret, permissions, ...(name ? [JSON.stringify({ name })] : [])];
}

/** Logins and presence answers (ephemeral kinds) expire within seconds. Lists and records can wait for a DM. */
function rankOf(kind: number): number {
  if (kind >= 20_000 && kind < 30_000) return RANK.urgent;
  return kind === 0 || kind >= 10_000 ? RANK.background : RANK.normal;
}

function signerOn(channel: Channel, session: BunkerSession, { curve, onSession }: BunkerOptions): BunkerSigner {
  channel.followRelays((relays) => {
    session.relays = relays;
    onSession?.(session);
  });
  const getPublicKey = async (): Promise<string> => session.user;
  const cipher = (name: CipherName): Cipher =>
    checkedCipher(
      name,
      getPublicKey,
      (action, peer, text, signal) => channel.request(`${name}_${action}`, [peer, text], { signal }),
      curve,
    );
  return {
    session,
    getPublicKey,
    askPublicKey: (signal) => channel.request("get_public_key", [], { signal }).then(String, waitIfRefused),
    signEvent: (template, signal) =>
      checkedSignature(template, { pubkey: session.user, curve }, async (copy) =>
        parseJson(
          String(await channel.request("sign_event", [JSON.stringify(copy)], { signal, rank: rankOf(copy.kind) })),
        ),
      ),
    nip04: cipher("nip04"),
    nip44: cipher("nip44"),
    close: channel.close,
  };
}

/** Opens a channel and runs `handshake`, which gives the bunker's key and the user's. Closes it if that fails. */
function pair(
  relays: string[],
  options: PairingOptions,
  handshake: (channel: Channel) => Promise<{ bunker: string; user: unknown }>,
): { clientPubkey: string; signer: Promise<BunkerSigner> } {
  const clientKey = parseSecretKey(options.clientKey);
  const channel = openChannel(clientKey, relays, options);
  const signer = handshake(channel)
    .then((keys) => {
      const session = bunkerSessionSchema.safeParse({ version: 1, clientKey: bytesToHex(clientKey), relays, ...keys });
      if (!session.success) throw new DidactylError("bad_signer", "The bunker did not give a valid public key.");
      return signerOn(channel, session.data, options);
    })
    .catch((error) => {
      channel.close();
      if (!(error instanceof Refusal)) throw error;
      const words = oneLine(error.message);
      throw new DidactylError(
        "bunker_refused",
        `The bunker refused ("${words}"). Unlock it, or make a new link in it.`,
      );
    });
  return { clientPubkey: channel.clientPubkey, signer };
}

/**
 * Pairs with the bunker of a `bunker://` link.
 *
 * @example
 * const signer = await connectBunker("bunker://…", { WebSocket, clientKey, onAuthUrl: (url) => console.log(url) });
 * await storage.write({ session: JSON.stringify(signer.session) });
 */
export async function connectBunker(link: string, options: PairingOptions): Promise<BunkerSigner> {
  const { bunker, relays, secret } = parseBunkerLink(link);
  const { signal } = options;
  return pair(relays, options, async (channel) => {
    const peer = { bunker, connectParams: connectParams(bunker, secret, options) };
    channel.talkTo(peer);
    try {
      await channel.request("connect", peer.connectParams, { signal });
    } catch (error) {
      // A bunker that accepted this client key before ignores the used secret, or says so.
      if (error instanceof Refusal && !/already/i.test(error.message)) throw error;
      const user = await channel.request("get_public_key", [], { signal, ms: SECOND_CHANCE_MS }).catch(() => undefined);
      if (user === undefined) throw error;
      return { bunker, user };
    }
    return { bunker, user: await channel.request("get_public_key", [], { signal }) };
  }).signer;
}

/**
 * Gives a `nostrconnect://` link to show. `signer` resolves once a bunker answers, and rejects after five minutes.
 *
 * @example
 * const invitation = inviteBunker(["wss://relay.example.com"], { WebSocket, clientKey, name: "My app" });
 * console.log(`Paste this into your signer: ${invitation.link}`);
 * const signer = await invitation.signer;
 */
export function inviteBunker(
  relayUrls: string[],
  options: PairingOptions,
): { link: string; signer: Promise<BunkerSigner> } {
  const relays = parseRelays(relayUrls.map((url) => url.trim()));
  const { signal, name, permissions = PERMISSIONS } = options;
  const secret = randomId();
  const { clientPubkey, signer } = pair(relays, options, async (channel) => {
    const bunker = await channel.awaitSecret(secret, signal);
    channel.talkTo({ bunker, connectParams: connectParams(bunker, secret, options) });
    return { bunker, user: await channel.request("get_public_key", [], { signal }) };
  });
  const query = new URLSearchParams({ secret, perms: permissions, ...(name && { name }) });
  for (const relay of relays) query.append("relay", relay);
  // The permissions are most of the link. Their separators need no escape, which keeps a QR code of it smaller.
  const text = String(query)
    .replaceAll("+", "%20")
    .replace(/perms=[^&]*/, `perms=${permissions}`);
  return { link: `nostrconnect://${clientPubkey}?${text}`, signer };
}

/**
 * The signer of a stored session, at once, even while the bunker is away. `secret`, from the link, is offered only
 * to a bunker that seems to have forgotten the session.
 *
 * @example
 * const signer = resumeBunker(JSON.parse(storedSession), { WebSocket });
 */
export function resumeBunker(stored: BunkerSession, options: BunkerOptions & { secret?: string }): BunkerSigner {
  const session = bunkerSessionSchema.safeParse(stored).data;
  if (!session) throw new DidactylError("bad_session", "The bunker session is damaged or too new. Connect again.");
  const { bunker, clientKey, relays } = session;
  const channel = openChannel(parseSecretKey(clientKey), parseRelays(relays), options);
  channel.talkTo({ bunker, connectParams: connectParams(bunker, options.secret, options) });
  return signerOn(channel, session, options);
}
