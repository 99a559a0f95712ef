// A Routstr provider, written from what routstr-core 0.4.5 does (`balance.py`, `auth.py`, `proxy.py`).
import { createHash } from "node:crypto";
import { text } from "node:stream/consumers";
import { getDecodedToken } from "@cashu/cashu-ts";
import { chatCompletionsHandler } from "@didactyl/core/testing";
import { listen } from "../../tools-blossom/test/server.ts";
import { sum } from "./mint.ts";

const error = (status, code, message) => Response.json({ detail: { error: { message, code } } }, { status });
const powersIn = (sats) => Array.from({ length: 12 }, (_, bit) => 2 ** bit).filter((power) => sats & power);

export function testRoutstr({ url = "https://routstr.example", mint, reply = () => "Thought." }) {
  const complete = chatCompletionsHandler(reply);
  const lastRefunds = new Map();

  /** Millisats, or undefined if the token is spent. The provider bears the mint's fee. */
  function redeem(token) {
    const proofs = getDecodedToken(token, [mint.keys().id]).proofs.map(({ dleq, amount, ...proof }) => ({
      ...proof,
      amount: amount.toNumber(),
    }));
    try {
      mint.checkInputs(proofs);
    } catch {
      return undefined;
    }
    mint.burn(proofs);
    provider.deposits.push(sum(proofs));
    return sum(proofs) * 1000;
  }
  const spent = () => error(400, "cashu_token_already_spent", "Cashu token already spent");
  const balanceOf = (key) => provider.balances.get(key);

  const open = {
    "GET info": () => Response.json({ name: "Test provider", mints: [mint.url] }),
    "GET models": () =>
      Response.json({
        data: [
          { id: "large", sats_pricing: { prompt: 0.003, completion: 0.015 } },
          { id: "small", context_length: 100_000, sats_pricing: { prompt: 0.00015, completion: 0.0006 } },
          { id: "unpriced", sats_pricing: null },
        ],
      }),
    "POST balance/create"({ initial_balance_token: token }) {
      const api_key = `sk-${createHash("sha256").update(token).digest("hex")}`;
      const balance = balanceOf(api_key) ?? redeem(token);
      if (balance === undefined) return spent();
      provider.balances.set(api_key, balance);
      return Response.json({ api_key, balance });
    },
  };
  const withKey = {
    "GET balance/info": (key) => Response.json({ api_key: key, balance: balanceOf(key), reserved: 0 }),
    "POST balance/topup"(key, { cashu_token }) {
      const msats = redeem(cashu_token);
      if (!msats) return spent();
      provider.balances.set(key, balanceOf(key) + msats);
      return Response.json({ msats });
    },
    "POST balance/refund"(key) {
      const sats = Math.floor(balanceOf(key) / 1000);
      if (sats > 0) lastRefunds.set(key, { token: provider.tokenOf(sats), sats: String(sats) });
      provider.balances.set(key, 0);
      return lastRefunds.has(key)
        ? Response.json(lastRefunds.get(key))
        : Response.json({ detail: "No balance to refund" }, { status: 400 });
    },
    "POST chat/completions"(key, body) {
      const needed = provider.reserve * 1000;
      if (balanceOf(key) < needed) {
        const lack = `${provider.reserve} sats (${needed} msats) required for this model`;
        return error(402, "insufficient_balance", `Insufficient balance: ${lack}; ${balanceOf(key)} msats available.`);
      }
      provider.balances.set(key, balanceOf(key) - provider.price * 1000);
      provider.prompts.push(body);
      return complete(
        new Request(`${provider.url}/v1/chat/completions`, { method: "POST", body: JSON.stringify(body) }),
      );
    },
  };

  const provider = {
    url,
    /** Millisats by key. */
    balances: new Map(),
    deposits: [],
    prompts: [],
    /** In sats: what a request needs on the key, and what it then costs. */
    reserve: 10,
    price: 2,
    credit: () => sum([...provider.balances.values()].map((millisats) => ({ amount: millisats / 1000 }))),
    tokenOf: (sats) => mint.token(powersIn(sats).map((amount) => mint.issue(amount))),
    async fetch(target, { method = "GET", headers, body } = {}) {
      const route = `${method} ${new URL(target).pathname.replace("/v1/", "")}`;
      const [json, key] = [body && JSON.parse(body), new Headers(headers).get("authorization")?.slice(7)];
      if (open[route]) return open[route](json);
      if (!withKey[route]) return error(404, "not_found", "Not found");
      return provider.balances.has(key) ? withKey[route](key, json) : error(401, "invalid_api_key", "Invalid API key");
    },
  };
  return provider;
}

/** The same provider on a loopback port, open to pages of any origin. */
export async function serveRoutstr(options) {
  const provider = testRoutstr(options);
  provider.url = await listen(async (request, response) => {
    response.setHeader("access-control-allow-origin", "*");
    response.setHeader("access-control-allow-headers", "authorization, content-type");
    if (request.method === "OPTIONS") return response.writeHead(204).end();
    const { method, headers, url } = request;
    const answer = await provider.fetch(provider.url + url, { method, headers, body: await text(request) });
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
  });
  return provider;
}
