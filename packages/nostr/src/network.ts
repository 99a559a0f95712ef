import { parseRelayUrl } from "./address.ts";
import { type Directory, openDirectory } from "./directory.ts";
import { type Outbox, openOutbox } from "./outbox.ts";
import { resolveRoute } from "./routes.ts";
import type { Runtime } from "./runtime.ts";
import type { RelayStatus, Report } from "./transport.ts";

const FLUSH_MS = 3000;

export interface NetworkOptions extends Omit<Runtime, "pubkey" | "stopping"> {
  lookupRelays?: string[];
  onStatus?(status: RelayStatus): void;
  /** An admin's follows or relay lists changed. */
  onPeopleChange?(): void;
}

/** One key's presence on Nostr: an open transport, where people are, and what is on its way to them. */
export interface Network extends Runtime {
  directory: Directory;
  outbox: Outbox;
  /** Gives the outbox a few seconds, then closes the transport. */
  close(): Promise<void>;
}

export async function openNetwork(given: NetworkOptions): Promise<Network> {
  const { lookupRelays = [], onStatus, onPeopleChange, ...options } = given;
  const { signer, transport, curve } = options;
  const lifetime = new AbortController();
  const runtime: Runtime = { ...options, pubkey: await signer.getPublicKey(), stopping: lifetime.signal };
  const directory = await openDirectory(runtime, lookupRelays.map(parseRelayUrl), () => {
    outbox.retry();
    onPeopleChange?.();
  });
  const outbox = await openOutbox(runtime, (route) => resolveRoute(route, transport, directory));
  const connected = new Set<string>();
  transport.open({
    signer,
    curve,
    trusts: directory.trusts,
    onStatus(status) {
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
    async close() {
      await outbox.flush(FLUSH_MS);
      lifetime.abort();
      transport.close();
    },
  };
}

export function describeFailures({ failed }: Pick<Report, "failed">): string {
  return (
    failed.map(({ relay, reason }) => (relay ? `${relay}: ${reason}` : reason)).join("; ") || "there are no relays"
  );
}
