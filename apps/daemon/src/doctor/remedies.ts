// Ways out that depend on the cause, or on where a setting came from.

import { relayUrls } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import type { Config } from "../config/schema.ts";
import type { Home } from "../home/home.ts";
import { commandLine } from "../terminal/text.ts";

const codeOf = (error: unknown): string | undefined => (error instanceof DidactylError ? error.code : undefined);

/** A DM may not get through, so it is advised only for a relay that the owner cannot remove on this machine. */
export function howToDrop(url: string, config: Config, home: Home): string {
  if (config.relays.length === 0) return "restart the daemon, which serves it";
  if (!relayUrls(config.relays).includes(url)) return `send the agent "/relays drop ${url}"`;
  return process.env.DIDACTYL_RELAYS?.trim()
    ? "take it out of DIDACTYL_RELAYS"
    : `name the relays to use with: ${commandLine("init --relays URL,URL", home)}`;
}

export function signerRemedy(error: unknown, config: Config, home: Home): string {
  const [code, restore] = [codeOf(error), commandLine("restore", home)];
  if (code === "bad_key") return "Set DIDACTYL_NSEC to the agent's nsec, or unset it.";
  if (config.signer.bunker) {
    return code === "bad_file"
      ? "If you have no copy of that file, move it elsewhere and put a new link in signer.bunker."
      : "Start the bunker, and let it sign any kind and use NIP-04 and NIP-44. Or put a new link in signer.bunker.";
  }
  return code === "bad_file"
    ? `If you have no copy of that file, move it elsewhere and give the 12 words to "${restore}".`
    : `Make an agent with "${commandLine("init", home)}", or bring one back with "${restore}".`;
}

/** For a home that cannot be read or written. */
export function homeRemedy(error: unknown, home: Home): string {
  switch (codeOf(error)) {
    case "storage_too_new":
      return "Upgrade Didactyl.";
    case "storage_damaged":
    case "storage_foreign":
      return (
        "Stop the agent, and move that file and its -wal and -shm files elsewhere. The next start reads the state " +
        `from relays. If only the embedded relay held it, run: ${commandLine("import FILE", home)}`
      );
    case "bad_file":
      return "Put a copy of that file in its place, or move it elsewhere.";
    case "timeout":
      return "Check the network and the signer, and try again with a longer --timeout.";
    default:
      return `Run this as the user who owns ${home.folder}, and check that its disk has room.`;
  }
}
