import { hashToCurve, Keyset } from "@cashu/cashu-ts";
import type { Host } from "@didactyl/nostr";
import { DidactylError, seconds } from "@didactyl/util";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import { type Proof, satsSchema } from "./proofs.ts";
import { createRequester, type Request } from "./request.ts";

const STATES_PER_REQUEST = 200;
/**
 * Proof states (NUT-07), return of unused fees (NUT-08) and restore (NUT-09). Without them, a lost answer or a
 * Lightning payment could lose money.
 */
const NEEDED_NUTS = ["7", "8", "9"];

const infoSchema = z.object({ nuts: z.record(z.string(), z.unknown()) });
const supported = z.object({ supported: z.literal(true) });
const keysetsSchema = z.object({
  keysets: z.array(
    z.object({
      id: z.string(),
      unit: z.string(),
      active: z.boolean(),
      input_fee_ppk: satsSchema.nullish(),
      final_expiry: z.number().nullish(),
    }),
  ),
});
const keysSchema = z.object({ keysets: z.array(z.object({ id: z.string(), keys: z.record(z.string(), z.string()) })) });
const stateSchema = z.enum(["UNSPENT", "PENDING", "SPENT"]);
const statesSchema = z.object({ states: z.array(z.object({ Y: z.string(), state: stateSchema })) });

export interface Keys {
  id: string;
  keys: Record<string, string>;
}

/** What a mint offers at this moment: its keysets in sats (NUT-02), its fees and the NUTs that it supports. */
export interface MintTerms {
  /** The ids of all of its keysets. */
  ids: string[];
  /** The ids of the keysets whose ecash the mint still takes. */
  unexpired: string[];
  /** The keyset for new ecash. */
  active: Keys;
  /** The fee in sats for spending these proofs (NUT-02). */
  feeOf(inputs: Pick<Proof, "id">[]): number;
  supports(nut: string): boolean;
}

export interface Mint {
  url: string;
  request: Request;
  terms(): Promise<MintTerms>;
  /** A keyset's public keys (NUT-01), checked against its id. */
  keys(id: string): Promise<Keys>;
  /** Whether each proof is spent (NUT-07), in the order of `proofs`. */
  states(proofs: Proof[]): Promise<z.output<typeof stateSchema>[]>;
}

export function createMintClient(host: Host, url: string): Mint {
  const request = createRequester(host, url);
  const known = new Map<string, Keys>();
  let nuts: Record<string, unknown> = {};
  const supports = (nut: string): boolean => supported.safeParse(nuts[nut]).success;
  const unfit = (why: string): DidactylError => new DidactylError("mint_unfit", `The mint ${url} ${why}.`);
  const keysets = async (): Promise<z.output<typeof keysetsSchema>["keysets"]> =>
    (await request("keysets", keysetsSchema)).keysets.filter(({ unit }) => unit === "sat");

  async function keys(id: string): Promise<Keys> {
    const cached = known.get(id);
    if (cached) return cached;
    const listed = (await keysets()).find((each) => each.id === id);
    const served = listed && (await request(`keys/${encodeURIComponent(id)}`, keysSchema)).keysets[0];
    if (!listed || !served) throw unfit("does not know that keyset");
    const terms = { input_fee_ppk: listed.input_fee_ppk ?? undefined, final_expiry: listed.final_expiry ?? undefined };
    if (!Keyset.verifyKeysetId({ ...listed, ...terms, keys: served.keys })) throw unfit("sent keys that do not match");
    known.set(id, { id, keys: served.keys });
    return { id, keys: served.keys };
  }

  return {
    url,
    request,
    keys,
    async terms() {
      if (!NEEDED_NUTS.every(supports)) ({ nuts } = await request("info", infoSchema));
      if (!NEEDED_NUTS.every(supports)) throw unfit("lacks NUT-07, 08 or 09, without which money could be lost");
      const all = await keysets();
      const rates = new Map(all.map(({ id, input_fee_ppk }) => [id, input_fee_ppk ?? 0]));
      const unexpired = all.filter(({ final_expiry }) => !final_expiry || final_expiry > seconds(host.clock));
      const [cheapest] = unexpired
        .filter(({ active, id }) => active && /^[0-9a-f]+$/.test(id))
        .sort((a, b) => (a.input_fee_ppk ?? 0) - (b.input_fee_ppk ?? 0));
      if (!cheapest) throw unfit("issues no ecash in sats");
      return {
        supports,
        ids: [...rates.keys()],
        unexpired: unexpired.map(({ id }) => id),
        active: await keys(cheapest.id),
        feeOf: (inputs) => Math.ceil(inputs.reduce((sum, { id }) => sum + (rates.get(id) ?? 0), 0) / 1000),
      };
    },
    async states(proofs) {
      const Ys = proofs.map(({ secret }) => hashToCurve(utf8ToBytes(secret)).toHex(true));
      const found = new Map<string, z.output<typeof stateSchema>>();
      for (let start = 0; start < Ys.length; start += STATES_PER_REQUEST) {
        const { states } = await request("checkstate", statesSchema, {
          Ys: Ys.slice(start, start + STATES_PER_REQUEST),
        });
        for (const { Y, state } of states) found.set(Y, state);
      }
      return Ys.map((Y) => {
        const state = found.get(Y);
        if (!state) throw unfit("left ecash out of its answer");
        return state;
      });
    },
  };
}
