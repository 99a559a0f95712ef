import type { Host } from "@didactyl/nostr";
import { eventSchema, type NostrEvent } from "@didactyl/signer-interface";
import { type Changes, type LocalStorage, readRows } from "@didactyl/util";
import * as z from "zod";
import { distinct, type Proof, proofSchema } from "../mint/proofs.ts";
import { mintUrl } from "../mint/trusted.ts";
import { KIND } from "../names.ts";
import { silenceIn } from "../trouble.ts";
import { seal, signNow, unseal } from "./sealed.ts";

/** With the `del` list, this keeps a token event under 64 KiB. */
const PROOFS_PER_EVENT = 50;

const contentSchema = z.object({
  mint: z.string(),
  unit: z.string().nullish(),
  proofs: z.array(proofSchema),
  del: z.array(z.string()).nullish(),
});
const tokenSchema = z.object({ event: eventSchema, mint: z.string(), proofs: z.array(proofSchema) });
export type Token = z.output<typeof tokenSchema>;

export interface Survey {
  tokens: Token[];
  /** Those that no relay showed, although one answered. */
  missing: Token[];
  /** Why there may be more. */
  doubts: string[];
}

export interface Rollover {
  created: NostrEvent[];
  destroyed: string[];
  /** For the caller to write, with whatever must happen at the same moment. */
  changes: Changes;
}

/** Our token events in sats, with a local copy so that a relay which loses one loses no money. */
export interface Ledger {
  survey(): Promise<Survey>;
  /** Replaces the events that hold a spent secret by events with what is left of them and `added`. */
  rollOver(mint: string, spent: Set<string>, added: Proof[]): Promise<Rollover>;
}

export function openLedger(host: Host, storage: LocalStorage): Ledger {
  const held = async (): Promise<Token[]> => (await readRows(storage, "token/", tokenSchema)).map(([, row]) => row);
  const keep = (token: Token): Changes => ({ [`token/${token.event.id}`]: JSON.stringify(token) });
  const bury = (id: string): Changes => ({ [`token/${id}`]: undefined, [`gone/${id}`]: "true" });

  return {
    async survey() {
      const filter = { kinds: [KIND.token], authors: [host.pubkey] };
      const found = await host.transport.query([filter], { page: true, patient: true, signal: host.stopping });
      const known = new Set((await held()).map(({ event }) => event.id));
      const [additions, burials]: [Changes, Changes] = [{}, {}];
      let unreadable = 0;
      for (const event of found.events) {
        if (known.has(event.id)) continue;
        const content = await unseal(host, event, contentSchema);
        if (!content) unreadable++;
        if (!content || (content.unit ?? "sat") !== "sat") continue;
        // An event that was itself replaced still tells us what it replaced.
        for (const id of content.del ?? []) {
          if (/^[0-9a-f]{64}$/.test(id) && !(await storage.get(`gone/${id}`))) Object.assign(burials, bury(id));
        }
        if (await storage.get(`gone/${event.id}`)) continue;
        Object.assign(additions, keep({ event, mint: mintUrl(content.mint), proofs: content.proofs }));
      }
      const changes = { ...additions, ...burials };
      if (Object.keys(changes).length > 0) await storage.write(changes);
      const tokens = await held();
      const shown = new Set(found.events.map(({ id }) => id));
      const doubts = [silenceIn(found), unreadable > 0 && `${unreadable} token events could not be read.`];
      return {
        tokens,
        missing: found.answered.length > 0 ? tokens.filter(({ event }) => !shown.has(event.id)) : [],
        doubts: doubts.filter((doubt) => typeof doubt === "string"),
      };
    },

    async rollOver(mint, spent, added) {
      const isSpent = ({ secret }: Proof): boolean => spent.has(secret);
      const old = (await held()).filter((token) => token.mint === mint && token.proofs.some(isSpent));
      const destroyed = old.map(({ event }) => event.id);
      const rest = distinct([...old.flatMap(({ proofs }) => proofs).filter((each) => !isSpent(each)), ...added]);
      const changes: Changes = Object.assign({}, ...destroyed.map(bury));
      const created: NostrEvent[] = [];
      while (rest.length > 0) {
        const proofs = rest.splice(0, PROOFS_PER_EVENT);
        // Only the last one names the old events, so that a reader who has just the first still counts them.
        const del = rest.length === 0 ? destroyed : [];
        const event = await signNow(host, KIND.token, await seal(host, { mint, unit: "sat", proofs, del }));
        created.push(event);
        Object.assign(changes, keep({ event, mint, proofs }));
      }
      return { created, destroyed, changes };
    },
  };
}
