import { onPath } from "../lib/install.ts";
import { type Running, startPeer } from "../lib/process.ts";

/** khatru is a library, so the program is the user's own: see the README. */
export async function startKhatru(): Promise<Running> {
  const program = onPath("khatru-relay");
  return startPeer({
    program,
    settings: (port) => ({ args: [`127.0.0.1:${port}`] }),
    health: "/",
    headers: { accept: "application/nostr+json" },
  });
}
