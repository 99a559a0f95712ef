import { DidactylError } from "../error.ts";
import { PROVIDERS } from "./providers.ts";

const LOCAL_HOST = /^(localhost|\[::1\]|(127|10|192\.168)(\.\d+){2,3})([:/]|$)/i;

/** A bare host gets its usual API path. Any longer path is taken as it is. */
export function completionsUrl(baseUrl: string): URL {
  const typed = baseUrl.trim();
  const text = typed.includes("://") ? typed : `${LOCAL_HOST.test(typed) ? "http" : "https"}://${typed}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // The text is not echoed: a key pasted into the wrong field is a common cause.
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new DidactylError(
      "invalid_base_url",
      "The model's base URL must be an http(s) address with no password in it, such as https://api.openai.com/v1.",
    );
  }
  const preset = Object.values(PROVIDERS).find((each) => new URL(each.baseUrl).origin === url.origin);
  const path = url.pathname.replace(/\/+$/, "") || new URL(preset?.baseUrl ?? `${url.origin}/v1`).pathname;
  url.pathname = path.endsWith("/chat/completions") ? path : `${path}/chat/completions`;
  return url;
}

export function requestHeaders(url: URL, apiKey: string, extra: Record<string, string> = {}): Headers {
  if (/[^\x20-\x7e]/.test(apiKey)) {
    throw new DidactylError(
      "invalid_api_key",
      `The API key for ${url.host} holds a line break or a character that no key has. Copy it again.`,
    );
  }
  const headers = new Headers({ "content-type": "application/json" });
  if (apiKey) headers.set("authorization", `Bearer ${apiKey}`);
  if (url.hostname === "api.anthropic.com") headers.set("anthropic-dangerous-direct-browser-access", "true");
  for (const [name, value] of Object.entries(extra)) headers.set(name, value);
  return headers;
}
