import type { IncomingMessage } from "node:http";

/**
 * Makes the check that keeps other sites' pages away from the port. A page that calls the port directly has a foreign
 * Origin. One that points its own domain at this machine (DNS rebinding) has a foreign Host. The check returns the
 * reason for a refusal, or undefined.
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
