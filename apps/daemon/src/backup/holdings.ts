import type { Transport } from "@didactyl/nostr";
import { mirroredEvents } from "@didactyl/nostr/backup";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import { loadConfig } from "../config/load.ts";
import type { Home } from "../home/home.ts";
import { claimHome, readRunInfo } from "../home/running.ts";
import { type HomeStorage, openHomeStorage } from "../home/storage.ts";
import { openIdentity, requireAgent } from "../signer.ts";
import { commandLine, tell } from "../terminal/text.ts";
import { connect } from "../transport.ts";

/** Everywhere that the events of a home's agent are kept. */
export interface Holdings {
  pubkey: string;
  storage: HomeStorage;
  /** The mirror's and the embedded relay's. */
  local: NostrEvent[];
  /** A running daemon's, or else the configured ones. */
  relays: string[];
  transport: Transport;
  /** A daemon holds the home, so its storage is only to be read. */
  running: boolean;
}

/** With `writing`, no daemon can start in the home until `work` is done. */
export async function withHoldings(
  home: Home,
  { writing }: { writing: boolean },
  work: (holdings: Holdings) => Promise<void>,
): Promise<void> {
  const { config } = loadConfig(home);
  requireAgent(home, config, `bring one back with: ${commandLine("restore --backup FILE", home)}`);
  const claim = claimHome(home);
  const cleanups = [() => claim?.release()];
  try {
    if (!writing) cleanups.pop()?.();
    const daemon = claim ? undefined : readRunInfo(home);
    if (!claim && !daemon) throw new DidactylError("busy", "This home is busy starting or importing. Try again soon.");
    const note = (_: string, message: string): void => tell(message);
    const { pubkey, npub, signer, close } = await openIdentity(config.signer.bunker, home, { info: note, warn: note });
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
    await work({ pubkey, storage, local, relays, transport, running: Boolean(daemon) });
  } finally {
    for (const cleanup of cleanups.reverse()) cleanup();
  }
}
