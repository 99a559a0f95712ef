// The `fetch` of a model whose provider is paid in ecash. It puts the key in force on each request, buys credit when the
// provider asks for more, and takes any refund out of an error before the error can be shown to anyone.
import type { ModelFetch } from "@didactyl/core/models";
import { readTextWithin } from "@didactyl/util";
import type { Credit } from "./credit.ts";
import { satsNeededIn } from "./routstr.ts";
import { tokensIn, withoutTokens } from "./tokens.ts";

const MAX_ERROR_BYTES = 1_000_000;
const MAX_TOKENS_IN_ERROR = 3;
const PAYMENT_REQUIRED = 402;

export async function paidFetch(
  credit: Credit,
  send: ModelFetch,
  ...[url, init]: Parameters<ModelFetch>
): ReturnType<ModelFetch> {
  const baseUrl = credit.terms()?.base_url;
  if (!baseUrl || init.method !== "POST" || !url.startsWith(`${baseUrl}/`)) return send(url, init);

  let needed: number | undefined;
  for (;;) {
    const key = await credit.key(needed);
    // The settings may have moved on meanwhile, and that provider's key must not come here.
    if (!key || credit.terms()?.base_url !== baseUrl) return new Response("{}", { status: PAYMENT_REQUIRED });
    const headers = new Headers(init.headers);
    headers.delete("x-api-key");
    headers.set("authorization", `Bearer ${key}`);
    const response = await send(url, { ...init, headers });
    const text = response.ok ? "" : ((await readTextWithin(response.body, MAX_ERROR_BYTES)) ?? "");
    for (const token of tokensIn(`${response.headers.get("x-cashu")} ${text}`).slice(0, MAX_TOKENS_IN_ERROR))
      await credit.takeRefund(token, baseUrl);
    if (response.ok) return response;

    const { status } = response;
    if (needed !== undefined || (status !== PAYMENT_REQUIRED && status !== 401)) {
      const shown = new Response(withoutTokens(text).replaceAll(key, "[hidden]"));
      return { ok: false, status, headers: response.headers, body: shown.body };
    }
    needed = satsNeededIn(text) ?? (status === PAYMENT_REQUIRED ? (credit.terms()?.float ?? 1) : 1);
  }
}
