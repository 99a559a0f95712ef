import type { IncomingMessage } from "node:http";

/**
 * Makes the check that keeps other people's web pages away from the port: Origin stops one that asks directly,
 * and Host one whose own name was pointed at this machine. The check gives the reason for a refusal.
 */
export function hostAndOriginCheck(urls: string[]): (request: IncomingMessage) => string | undefined {
  const own = urls.filter((url) => URL.canParse(url)).map((url) => new URL(url));
  const origins = new Set(own.map(({ origin }) => origin));
  const hosts = new Set(
    own.flatMap(({ host, port, protocol }) => (port ? [host] : [host, `${host}:${protocol === "https:" ? 443 : 80}`])),
  );
  return ({ headers: { host = "", origin } }) => {
    if (!hosts.has(host.toLowerCase())) return "That Host is not this port's. To use it, set http.public_url.";
    if (origin === undefined || origins.has(origin.toLowerCase())) return undefined;
    return "That Origin is neither this port's nor http.public_url.";
  };
}
