import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fromCrates } from "../lib/install.ts";
import { type Running, startPeer } from "../lib/process.ts";

// The crate's lock file names a version of `time` that Rust 1.80 and later cannot compile.
const install = (): Promise<string> => fromCrates("nostr-rs-relay", "0.8.12", { "time@0.3.25": "0.3.36" });

/** With `protectsDms`, it challenges each connection, and shows a kind 4 only to its two parties. */
export async function startNostrRsRelay({ protectsDms = false } = {}): Promise<Running> {
  const program = join(await install(), "nostr-rs-relay");
  const folder = mkdtempSync(join(tmpdir(), "didactyl-relay-"));
  const config = join(folder, "config.toml");
  // All that would contact the outside is off by default: NIP-05 checks, payments and gRPC.
  function settings(port: number): { args: string[]; env: Record<string, string> } {
    const lines = [
      `info.relay_url = "ws://127.0.0.1:${port}/"`,
      `network = { address = "127.0.0.1", port = ${port} }`,
      "options.reject_future_seconds = 1800",
      `authorization = { nip42_auth = ${protectsDms}, nip42_dms = ${protectsDms} }`,
    ];
    writeFileSync(config, lines.join("\n"));
    return { args: ["--config", config], env: { RUST_LOG: "warn,nostr_rs_relay=info" } };
  }
  return startPeer({ program, settings, health: "/" }).finally(() => rmSync(folder, { recursive: true }));
}
