import { watchClockJumps } from "@didactyl/util";
import { parseRelayUrl } from "./address.ts";
import { type Directory, openDirectory } from "./directory.ts";
import { type Outbox, openOutbox } from "./outbox.ts";
import { openPaces } from "./relay/paces.ts";
import { resolveRoute } from "./routes.ts";
import type { Runtime } from "./runtime.ts";
import type { RelayStatus, Report } from "./transport.ts";

const FLUSH_MS = 3000;

export interface NetworkOptions extends Omit<Runtime, "pubkey" | "stopping"> {
  /** Relays besides our own on which to look for people's relay lists. */
  lookupRelays?: string[];
  /** Further relays that the owner named, which may be at a private address. */
  trustedRelays?: string[];
  onStatus?(status: RelayStatus): void;
  /** An admin's follows or relay lists changed. */
  onPeopleChange?(): void;
}

/** All that one key needs to use Nostr: an open transport, a directory of people's relays, and an outbox. */
export interface Network extends Runtime {
  directory: Directory;
  outbox: Outbox;
  /** Hears, within a few seconds, that the wall clock was set: by how many milliseconds, negative if back. */
  onClockJump(listener: (ms: number) => void): () => void;
  /** Gives the outbox a few seconds, then closes the transport. */
  close(): Promise<void>;
}

/**
 * Opens the transport, and resumes sending whatever the outbox in `storage` still holds.
 *
 * @example
 * const network = await openNetwork({
 *   signer,
 *   transport: relayPool(["wss://relay.example.com"]),
 *   storage: memoryStorage(),
 *   clock: systemClock,
 *   warn: (code, message) => console.warn(code, message),
 * });
 * await network.outbox.add([{ events: [signedNote], route: { to: "own" } }]);
 * await network.close();
 */
export async function openNetwork(given: NetworkOptions): Promise<Network> {
  const { lookupRelays = [], trustedRelays = [], onStatus, onPeopleChange, ...options } = given;
  const { signer, transport, curve } = options;
  const lifetime = new AbortController();
  const runtime: Runtime = { ...options, pubkey: await signer.getPublicKey(), stopping: lifetime.signal };
  const directory = await openDirectory(runtime, lookupRelays.map(parseRelayUrl), () => {
    outbox.retry();
    onPeopleChange?.();
  });
  const outbox = await openOutbox(runtime, (route) => resolveRoute(route, transport, directory));
  const onClockJump = watchClockJumps(runtime.clock, lifetime.signal);
  onClockJump(() => {
    transport.retrySignIns?.();
    outbox.retry();
  });
  const connected = new Set<string>();
  const withholding = new Set<string>();
  transport.open({
    signer,
    pubkey: runtime.pubkey,
    curve,
    trusts: (relay) => trustedRelays.includes(relay) || directory.trusts(relay),
    paces: await openPaces(runtime.storage),
    onStatus(status) {
      if (status.withholdsDms && !withholding.has(status.url)) {
        withholding.add(status.url);
        runtime.warn("relay_withholds_dms", `${status.url} does not deliver my DMs. It says: ${status.withholdsDms}`);
      }
      if (status.state !== "connected") connected.delete(status.url);
      else if (!connected.has(status.url)) {
        connected.add(status.url);
        outbox.retry(status.url);
      }
      onStatus?.(status);
    },
  });
  return {
    ...runtime,
    directory,
    outbox,
    onClockJump,
    async close() {
      await outbox.flush(FLUSH_MS);
      lifetime.abort();
      transport.close();
    },
  };
}

/**
 * Each failed relay with its reason, as one line for an error message.
 *
 * @example
 * const report = await transport.publish(event);
 * if (report.answered.length === 0) console.error(describeFailures(report));
 */
export function describeFailures({ failed }: Pick<Report, "failed">): string {
  return (
    failed.map(({ relay, reason }) => (relay ? `${relay}: ${reason}` : reason)).join("; ") || "there are no relays"
  );
}
