import type { Transport } from "@didactyl/nostr";
import { mirroredEvents } from "@didactyl/nostr/backup";
import type { NostrEvent, Signer } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import { loadConfig } from "../config/load.ts";
import type { Home } from "../home/home.ts";
import { claimHome, readRunInfo } from "../home/running.ts";
import { type HomeStorage, openHomeStorage } from "../home/storage.ts";
import { openIdentity, requireAgent, stderrLog } from "../signer.ts";
import { commandLine } from "../terminal/text.ts";
import { connect } from "../transport.ts";

/** Everywhere that the events of a home's agent are kept. */
export interface EventStores {
  pubkey: string;
  storage: HomeStorage;
  /** The events in the home: the agent's local copy of its records (the mirror), and those in the embedded relay. */
  local: NostrEvent[];
  /** The relays that the running daemon uses, or the configured ones if none runs. */
  relays: string[];
  transport: Transport;
  /** A daemon holds the home, so its storage is only to be read. */
  running: boolean;
}

/** Opens the stores for `work`, and closes them after it. With `writing`, no daemon can start in the home meanwhile. */
export async function withEventStores(
  home: Home,
  { writing }: { writing: boolean },
  work: (stores: EventStores & { signer: Signer }) => Promise<void>,
): Promise<void> {
  const { config } = loadConfig(home);
  requireAgent(home, config, `bring one back with: ${commandLine("restore --backup FILE", home)}`);
  const claim = claimHome(home);
  const cleanups = [() => claim?.release()];
  try {
    // A reader needed the lock only to learn whether a daemon runs.
    if (!writing) cleanups.pop()?.();
    const daemon = claim ? undefined : readRunInfo(home);
    if (!claim && !daemon) throw new DidactylError("busy", "This home is busy starting or importing. Try again soon.");
    const { pubkey, npub, signer, close } = await openIdentity(config.signer.bunker, home, stderrLog);
    cleanups.push(close);
    if (daemon && daemon.npub !== npub) {
      throw new DidactylError("busy", `Another agent, ${daemon.npub}, is running in this home. Stop it first.`);
    }
    const storage = openHomeStorage(home, npub);
    cleanups.push(storage.close);
    const local = [...(await mirroredEvents(storage)), ...storage.events.query({ authors: [pubkey] })];
    const relays = daemon?.relays ?? config.relays;
    const transport = connect(relays, signer);
    cleanups.push(transport.close);
    await work({ pubkey, signer, storage, local, relays, transport, running: Boolean(daemon) });
  } finally {
    for (const cleanup of cleanups.reverse()) cleanup();
  }
}
