// The wallet's proofs, as NIP-60 keeps them: in kind 7375 token events, encrypted to ourselves. An event is never
// edited. Spending one of its proofs "rolls it over": a new event takes the remaining proofs and lists the old one in
// `del`, and the old one is deleted (NIP-09).
//
// Every event is also kept locally, so that a relay which loses one loses no money. Rows: `token/<event id>` for a
// current event, and `gone/<event id>` for a replaced one, which a relay may still serve.

import type { Host } from "@didactyl/nostr";
import { eventSchema, type NostrEvent } from "@didactyl/signer-interface";
import { type Changes, type LocalStorage, readRows } from "@didactyl/util";
import * as z from "zod";
import { KIND } from "../constants.ts";
import { relayCaveat } from "../messages.ts";
import { distinct, type Proof, proofSchema } from "../mint/proofs.ts";
import { mintUrl } from "../mint/trusted.ts";
import { decryptJson, encryptJson, signNow } from "./signer.ts";

/** Few enough that a token event, with its `del` list, stays under 64 KiB. */
const PROOFS_PER_EVENT = 50;

const contentSchema = z.object({
  mint: z.string(),
  unit: z.string().nullish(),
  proofs: z.array(proofSchema),
  del: z.array(z.string()).nullish(),
});
const tokenSchema = z.object({ event: eventSchema, mint: z.string(), proofs: z.array(proofSchema) });
export type Token = z.output<typeof tokenSchema>;

export interface SyncResult {
  tokens: Token[];
  /** The tokens that we hold locally but that no relay returned, although at least one answered. */
  missing: Token[];
  /** Reasons why the wallet may hold more than `tokens`. */
  caveats: string[];
}

export interface Rollover {
  created: NostrEvent[];
  destroyed: string[];
  /** Storage changes, not yet written, so that the caller can write them atomically with its own. */
  changes: Changes;
}

/** Our token events in sats. */
export interface TokenStore {
  /** Merges the token events on the relays into the local copy, and returns all that are current. */
  sync(): Promise<SyncResult>;
  /** Signs new events to replace those that hold a `spent` secret. They hold the unspent proofs, and `added`. */
  rollOver(mint: string, spent: Set<string>, added: Proof[]): Promise<Rollover>;
}

export function createTokenStore(host: Host, storage: LocalStorage): TokenStore {
  const stored = async (): Promise<Token[]> => (await readRows(storage, "token/", tokenSchema)).map(([, row]) => row);
  const keep = (token: Token): Changes => ({ [`token/${token.event.id}`]: JSON.stringify(token) });
  const markGone = (id: string): Changes => ({ [`token/${id}`]: undefined, [`gone/${id}`]: "true" });

  return {
    async sync() {
      const filter = { kinds: [KIND.token], authors: [host.pubkey] };
      const found = await host.transport.query([filter], { page: true, patient: true, signal: host.stopping });
      const known = new Set((await stored()).map(({ event }) => event.id));
      const [additions, deletions]: [Changes, Changes] = [{}, {}];
      let unreadable = 0;
      for (const event of found.events) {
        if (known.has(event.id)) continue;
        const content = await decryptJson(host, event, contentSchema);
        if (!content) unreadable++;
        if (!content || (content.unit ?? "sat") !== "sat") continue;
        // An event that was itself replaced still tells us what it replaced.
        for (const id of content.del ?? []) {
          if (/^[0-9a-f]{64}$/.test(id) && !(await storage.get(`gone/${id}`))) Object.assign(deletions, markGone(id));
        }
        if (await storage.get(`gone/${event.id}`)) continue;
        Object.assign(additions, keep({ event, mint: mintUrl(content.mint), proofs: content.proofs }));
      }
      const changes = { ...additions, ...deletions };
      if (Object.keys(changes).length > 0) await storage.write(changes);
      const tokens = await stored();
      const shown = new Set(found.events.map(({ id }) => id));
      const caveats = [relayCaveat(found), unreadable > 0 && `${unreadable} token events could not be read.`];
      return {
        tokens,
        missing: found.answered.length > 0 ? tokens.filter(({ event }) => !shown.has(event.id)) : [],
        caveats: caveats.filter((caveat) => typeof caveat === "string"),
      };
    },

    async rollOver(mint, spent, added) {
      const isSpent = ({ secret }: Proof): boolean => spent.has(secret);
      const old = (await stored()).filter((token) => token.mint === mint && token.proofs.some(isSpent));
      const destroyed = old.map(({ event }) => event.id);
      const rest = distinct([...old.flatMap(({ proofs }) => proofs).filter((each) => !isSpent(each)), ...added]);
      const changes: Changes = Object.assign({}, ...destroyed.map(markGone));
      const created: NostrEvent[] = [];
      while (rest.length > 0) {
        const proofs = rest.splice(0, PROOFS_PER_EVENT);
        // Only the last new event lists the old ones in `del`. A wallet that has received just some of the new events
        // then still sees the old ones, and misses no proof.
        const del = rest.length === 0 ? destroyed : [];
        const event = await signNow(host, KIND.token, await encryptJson(host, { mint, unit: "sat", proofs, del }));
        created.push(event);
        Object.assign(changes, keep({ event, mint, proofs }));
      }
      return { created, destroyed, changes };
    },
  };
}
