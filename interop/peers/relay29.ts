import { onPath } from "../lib/install.ts";
import { type Running, startPeer } from "../lib/process.ts";

/** relay29 is a library, so the program is the user's own: see the README. */
export async function startRelay29(): Promise<Running> {
  return startPeer({
    program: onPath("relay29"),
    settings: (port) => ({ args: [`127.0.0.1:${port}`] }),
    health: "/",
    headers: { accept: "application/nostr+json" },
  });
}
