import { describe, it } from "vitest";
import { makeHome } from "../../apps/daemon/test/home.ts";
import { serveOutsideRelay } from "../../apps/daemon/test/outside-relay.ts";
import { startNostrRsRelay } from "../peers/nostr-rs-relay.ts";
import { setUp, testRelay } from "./relay.ts";

describe("open", () => testRelay(startNostrRsRelay));
describe("with DMs behind a sign-in", () => testRelay(() => startNostrRsRelay({ protectsDms: true })));

it("lets a second home take over from a killed one, although it gives no OK for an ephemeral event", async () => {
  // The other relay does give one, and the agent must not take the first for busy.
  const other = await serveOutsideRelay();
  const { url, home, env, ask, startDaemon } = await setUp(startNostrRsRelay, async ({ url }) => ({
    relays: [url, other.url],
  }));
  const first = await startDaemon(home, env);
  await ask("nip04", "The first.");
  await first.stop("SIGKILL");
  await startDaemon(makeHome({ relays: [url, other.url] }), env);
  await ask("nip04", "The second.");
});
