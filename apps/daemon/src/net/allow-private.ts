import { isIPv6 } from "node:net";

/** Checks an entry of `http.allow_private`, and normalises it to a URL's host name or origin. */
export function parseAllowedPrivate(text: string): string {
  const typed = isIPv6(text.trim()) ? `[${text.trim()}]` : text.trim();
  const hasScheme = typed.includes("://");
  const full = hasScheme ? typed : `http://${typed}`;
  const url = /^(http|ws)s?:\/\/[^\s*@/?#]+\/?$/i.test(full) && URL.canParse(full) ? new URL(full) : undefined;
  if (!url)
    throw new Error("Use a host such as nas.lan or an origin such as http://nas.lan:3000, with no path or range.");
  if (hasScheme) return url.origin;
  if (/:\d+\/?$/.test(typed)) throw new Error(`With a port, say which scheme: http://${typed} or https://${typed}.`);
  return url.hostname;
}
