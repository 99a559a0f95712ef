// A prepaid key at a Routstr provider (https://github.com/Routstr/routstr-core, `routstr/balance.py`). A Cashu token
// buys the key, further tokens top it up, and a refund gives what is left as a token. Amounts there are millisats.
import type { ModelFetch } from "@didactyl/core/models";
import { type Clock, DidactylError, onAbort, parseJson, readTextWithin } from "@didactyl/util";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import * as z from "zod";

const DEADLINE_MS = 45_000;
const MAX_ANSWER_BYTES = 1_000_000;

/** A key, and the provider's address up to and including `/v1`. */
export interface Account {
  base_url: string;
  api_key: string;
}

/** Each rejects with the code `provider_silent` if the request may have had its effect, or else `provider_refused`. */
export interface Routstr {
  /** The same token always gives the same key. */
  create(baseUrl: string, token: string): Promise<string>;
  topUp(account: Account, token: string): Promise<void>;
  /** In sats, or undefined if the provider does not know the key. */
  balance(account: Account): Promise<number | undefined>;
  /** Undefined if nothing is left. While the key stays empty, asking again gives the same token. */
  refund(account: Account): Promise<string | undefined>;
}

interface Answer {
  status: number;
  text: string;
}

const createdSchema = z.object({ api_key: z.string().regex(/^[\x21-\x7e]{8,500}$/) });
const infoSchema = z.object({ balance: z.number() });
const refundSchema = z.object({ token: z.string().startsWith("cashu") });

/** A proxy in front of the provider can answer 401 too, and a key that is dropped takes its credit with it. */
const isUnknownKey = ({ status, text }: Answer): boolean =>
  status === 401 && /invalid.api.key|key.not.found/i.test(text);

/** The key that Routstr makes of a token. */
export const keyBoughtWith = (token: string): string => `sk-${bytesToHex(sha256(utf8ToBytes(token)))}`;

/** The sats that a refusal says a request needs on the key. Routstr has three ways to put it. */
export function satsNeededIn(refusal: string): number | undefined {
  const [, named, inWords] = /"amount_required_msat":\s*(\d+)|(\d+) msats\)? required/i.exec(refusal) ?? [];
  const millisats = named ?? inWords;
  return millisats === undefined ? undefined : Math.ceil(Number(millisats) / 1000);
}

export function createRoutstr(fetcher: ModelFetch, clock: Clock, stopping: AbortSignal): Routstr {
  const silent = (baseUrl: string, what: string): DidactylError =>
    new DidactylError("provider_silent", `${new URL(baseUrl).host} ${what}.`);

  async function send(baseUrl: string, path: string, key?: string, body?: object): Promise<Answer> {
    stopping.throwIfAborted();
    const controller = new AbortController();
    const cleanups = [clock.after(DEADLINE_MS, () => controller.abort()), onAbort(stopping, () => controller.abort())];
    try {
      const response = await fetcher(`${baseUrl}/balance/${path}`, {
        method: body ? "POST" : "GET",
        headers: new Headers({ "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) }),
        body: body && JSON.stringify(body),
        signal: controller.signal,
      });
      return { status: response.status, text: (await readTextWithin(response.body, MAX_ANSWER_BYTES)) ?? "" };
    } catch {
      throw silent(baseUrl, "did not answer");
    } finally {
      for (const cleanup of cleanups) cleanup();
    }
  }

  /** The provider's words are left out, as they may hold a token or the key. */
  function read<Value>(baseUrl: string, { status, text }: Answer, schema: z.ZodType<Value>): Value {
    const { data } = schema.safeParse(parseJson(text));
    if (status === 200 && data !== undefined) return data;
    if (status < 400 || status >= 500) throw silent(baseUrl, `gave no usable answer (HTTP ${status})`);
    const code = /"code":\s*"(cashu_[a-z_]{1,40})"/.exec(text)?.[1];
    const why = `HTTP ${status}${code ? `, ${code}` : ""}`;
    throw new DidactylError("provider_refused", `${new URL(baseUrl).host} refused (${why}).`);
  }

  return {
    async create(baseUrl, token) {
      const body = { initial_balance_token: token };
      let answer = await send(baseUrl, "create", undefined, body);
      // Earlier versions take the token only in the address.
      if ([404, 405].includes(answer.status)) answer = await send(baseUrl, `create?${new URLSearchParams(body)}`);
      return read(baseUrl, answer, createdSchema).api_key;
    },
    async topUp({ base_url, api_key }, token) {
      read(base_url, await send(base_url, "topup", api_key, { cashu_token: token }), z.object({}));
    },
    async balance({ base_url, api_key }) {
      const answer = await send(base_url, "info", api_key);
      return isUnknownKey(answer) ? undefined : Math.floor(read(base_url, answer, infoSchema).balance / 1000);
    },
    async refund({ base_url, api_key }) {
      const answer = await send(base_url, "refund", api_key, {});
      const isEmpty = answer.status === 400 && /no balance|too small/i.test(answer.text);
      const isGone = isUnknownKey(answer) || answer.status === 410;
      return isEmpty || isGone ? undefined : read(base_url, answer, refundSchema).token;
    },
  };
}
