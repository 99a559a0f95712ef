/** The embedded relay, if a daemon serves this page. The daemon says so by a tag that it adds to the HTML. */
export function daemonRelay(): string | undefined {
  if (!document.querySelector('meta[name="didactyl-daemon"]')) return undefined;
  return new URL(".", location.href).href.replace(/^http/, "ws").replace(/\/$/, "");
}

const LINK = /^#link=([\w-]+)/;

export const hasLinkCode = (): boolean => LINK.test(location.hash);

/** The one-time code of a daemon's link, which this removes from the address bar. Nothing else is read from a URL. */
export function takeLinkCode(): string | undefined {
  const code = LINK.exec(location.hash)?.[1];
  if (code) history.replaceState(null, "", location.pathname);
  return code;
}
