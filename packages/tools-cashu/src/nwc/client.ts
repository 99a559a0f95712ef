// A client of the owner's own wallet, over Nostr Wallet Connect (NIP-47). Requests are signed with the link's secret, on
// connections of their own, so that neither the wallet nor its relay learns the agent's key.
import { type Host, relayPool, relayUrls, type Transport, tagValue, tagValues } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { keySigner } from "@didactyl/signer-interface/key";
import { DidactylError, MINUTE, onAbort, parseJson, seconds } from "@didactyl/util";
import * as z from "zod";
import { errorQuoting } from "../messages.ts";

const [INFO, REQUEST, RESPONSE] = [13_194, 23_194, 23_195];
const CONNECT_MS = 10_000;
const ANSWER_MS = 15_000;
/** For how many seconds a wallet may act on a request. */
export const REQUEST_LIFE = 5 * MINUTE;

const responseSchema = z.object({
  error: z.object({ code: z.string().catch("OTHER"), message: z.string().catch("") }).nullish(),
  result: z.unknown().optional(),
});

export interface WalletLink {
  /** The wallet service's key. */
  pubkey: string;
  relays: string[];
  secret: string;
}

export function parseWalletLink(typed: string): WalletLink {
  const text = typed.replace(/\s/g, "").replaceAll("&amp;", "&");
  const [, pubkey, query] = /walletconnect:(?:\/\/)?([\da-f]{64})\/?\?([^"'`<>”]*)/i.exec(text) ?? [];
  const parameters = new URLSearchParams(query);
  const [relays, secret] = [
    relayUrls(parameters.getAll("relay")),
    /^[\da-f]{64}/i.exec(parameters.get("secret") ?? ""),
  ];
  if (pubkey && secret && relays.length > 0) return { pubkey: pubkey.toLowerCase(), relays, secret: secret[0] };
  throw new DidactylError("bad_wallet_link", "wallet.nwc lacks its key, a relay or its secret. Copy it again.");
}

/** NIP-47's code for a refusal, or undefined if the error is not one. */
export const refusalCodeOf = (error: unknown): string | undefined =>
  error instanceof DidactylError && error.code.startsWith("nwc_") ? error.code.slice("nwc_".length) : undefined;

export interface WalletConnection {
  /** Rejects with `wallet_silent` if no answer comes, which says nothing of what the wallet did. */
  request<Result>(method: string, params: object, schema: z.ZodType<Result>, patienceMs?: number): Promise<Result>;
}

async function cipherFor(transport: Transport, { pubkey }: WalletLink): Promise<"nip04" | "nip44"> {
  const [info] = (await transport.query([{ kinds: [INFO], authors: [pubkey], limit: 1 }])).events;
  // With no such tag, a wallet knows only NIP-04.
  return info && tagValue(info, "encryption")?.split(/\s+/).includes("nip44_v2") ? "nip44" : "nip04";
}

/** Connects for as long as `work` takes. If it rejects before calling `work`, the wallet has been asked nothing. */
export async function withConnection<Value>(
  host: Host,
  link: WalletLink,
  work: (connection: WalletConnection) => Promise<Value>,
): Promise<Value> {
  const { clock, curve, stopping } = host;
  const signer = keySigner(link.secret, { curve });
  const client = await signer.getPublicKey();
  const transport = relayPool(link.relays, { WebSocket: host.transport.WebSocket, clock });
  const waiting = new Map<string, (response: NostrEvent) => void>();

  /** Undefined if nothing came in time. */
  function waitFor<Found>(ms: number, listen: (found: (value: Found) => void) => void): Promise<Found | undefined> {
    const cleanups: (() => void)[] = [];
    return new Promise<Found | undefined>((resolve) => {
      const giveUp = (): void => resolve(undefined);
      cleanups.push(clock.after(ms, giveUp), onAbort(stopping, giveUp));
      listen(resolve);
    }).finally(() => cleanups.map((cleanup) => cleanup()));
  }

  stopping.throwIfAborted();
  transport.open({ signer, curve });
  try {
    // Answers are ephemeral, so we listen before we ask.
    const relay = await waitFor<string>(CONNECT_MS, (onCaughtUp) =>
      transport.subscribe({
        liveOnly: true,
        filter: () => ({ kinds: [RESPONSE], authors: [link.pubkey], "#p": [client] }),
        onEvent: (event) => void tagValues(event, "e").map((id) => waiting.get(id)?.(event)),
        onCaughtUp,
      }),
    );
    if (!relay) throw new DidactylError("wallet_unreachable", "The relay of the admin's wallet does not answer.");
    const cipher = await cipherFor(transport, link);

    return await work({
      async request(method, params, schema, patienceMs = ANSWER_MS) {
        const created_at = seconds(clock);
        const tags = [
          ["p", link.pubkey],
          ["expiration", String(created_at + REQUEST_LIFE)],
          ...(cipher === "nip44" ? [["encryption", "nip44_v2"]] : []),
        ];
        const content = await signer[cipher].encrypt(link.pubkey, JSON.stringify({ method, params }));
        const event = await signer.signEvent({ kind: REQUEST, created_at, tags, content });
        const response = await waitFor<NostrEvent>(patienceMs, (found) => {
          waiting.set(event.id, found);
          // Not awaited, as some relays acknowledge no ephemeral event.
          void transport.publish(event, { priority: "immediate" });
        });
        const opener = signer[response?.content.includes("?iv=") ? "nip04" : "nip44"];
        const text = response && (await opener.decrypt(link.pubkey, response.content).catch(() => ""));
        const { error, result } = responseSchema.safeParse(parseJson(text ?? "")).data ?? {};
        if (error) {
          const code = /^[A-Z_]{1,30}$/.test(error.code) ? error.code : "OTHER";
          throw errorQuoting(`nwc_${code}`, `The admin's wallet refused (${code}).`, error.message);
        }
        const answer = schema.safeParse(result);
        if (answer.success) return answer.data;
        throw new DidactylError("wallet_silent", `The admin's wallet gave no ${response ? "usable " : ""}answer.`);
      },
    });
  } finally {
    transport.close();
  }
}
