import { createHash } from "node:crypto";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { keySigner } from "@didactyl/agent";
import { DidactylError } from "@didactyl/core";
import type { Signer } from "@didactyl/signer-interface";
import type { BunkerSigner } from "@didactyl/signer-interface/nip46";
import { npubEncode } from "nostr-tools/nip19";
import { generateSecretKey } from "nostr-tools/pure";
import * as z from "zod";
import { curve } from "./curve.ts";
import { readStored, writePrivate } from "./home/files.ts";
import type { Home } from "./home/home.ts";
import { type AgentKey, agentKey } from "./home/keys.ts";
import type { Log } from "./log.ts";
import { BoundedWebSocket } from "./transport.ts";

/** Who the agent is, wherever its key is kept. */
export interface Identity extends Omit<AgentKey, "secret"> {
  signer: Signer;
  close(): void;
}

async function bunkerIdentity(link: string, home: Home, log: Log): Promise<Identity> {
  const { bunkerSessionSchema, connectBunker, parseBunkerLink, resumeBunker } = await import(
    "@didactyl/signer-interface/nip46"
  );
  const { bunker, relays, secret } = parseBunkerLink(link);
  // One file for each link, so that trying another never costs a session whose secret is spent.
  const name = createHash("sha256").update(JSON.stringify([bunker, relays.toSorted(), secret]));
  const file = join(home.folder, `bunker-${name.digest("hex").slice(0, 16)}.json`);
  const unpaired = bunkerSessionSchema.pick({ version: true, clientKey: true });
  const stored = readStored(file, z.union([bunkerSessionSchema, unpaired.strict()]));
  const clientKey = stored?.clientKey ?? Buffer.from(generateSecretKey()).toString("hex");
  if (stored) chmodSync(file, 0o600);
  else writePrivate(file, JSON.stringify({ version: 1, clientKey }));

  const onAuthUrl = (url: string): void => log.warn("auth_url", `The bunker asks for your approval at ${url}`);
  const options = { WebSocket: BoundedWebSocket, curve, name: "Didactyl", onAuthUrl };
  let signer: BunkerSigner;
  if (stored && "user" in stored) {
    signer = resumeBunker(stored, { ...options, secret });
  } else {
    log.info("bunker", `Connecting to the bunker on ${relays.join(", ")}. Approve the request there if it asks.`);
    signer = await connectBunker(link, { ...options, clientKey });
    try {
      writePrivate(file, JSON.stringify(signer.session));
    } catch (error) {
      signer.close();
      throw error;
    }
  }
  const pubkey = signer.session.user;
  return { signer, pubkey, npub: npubEncode(pubkey), spellings: [clientKey], unused: false, close: signer.close };
}

/** The agent's signer: DIDACTYL_NSEC, else the bunker, else the key in the home. */
export async function openIdentity(bunkerLink: string | undefined, home: Home, log: Log): Promise<Identity> {
  if (bunkerLink && !process.env.DIDACTYL_NSEC?.trim()) {
    return bunkerIdentity(bunkerLink, home, log).catch((error) => {
      if (!(error instanceof DidactylError) || error.code === "bad_file") throw error;
      const why = error.code === "signer_unavailable" ? " The first start needs it, to learn the agent's key." : "";
      throw new DidactylError(error.code, `${home.configFile}: signer.bunker: ${error.message}${why}`);
    });
  }
  if (bunkerLink) log.warn("config", "DIDACTYL_NSEC is set, so signer.bunker is not used.");
  const { secret, ...key } = await agentKey(home);
  return { ...key, signer: keySigner(secret, { curve }), close() {} };
}
