import { createHash } from "node:crypto";
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { keySigner } from "@didactyl/agent";
import { isSignerAway } from "@didactyl/nostr";
import type { Signer } from "@didactyl/signer-interface";
import type { BunkerSession, BunkerSigner } from "@didactyl/signer-interface/nip46";
import { backoff, DidactylError, messageOf, pause, systemClock } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import { generateSecretKey } from "nostr-tools/pure";
import * as z from "zod";
import type { Config } from "./config/schema.ts";
import { curve } from "./curve.ts";
import { readStored, writePrivate } from "./home/files.ts";
import type { Home } from "./home/home.ts";
import { type AgentKey, agentKey } from "./home/keys.ts";
import type { Log } from "./log.ts";
import { STOP_SIGNALS } from "./signals.ts";
import { printErr } from "./terminal/text.ts";
import { BoundedWebSocket } from "./transport.ts";

const QUIET_WAIT_MS = 2000;

type SignerLog = Pick<Log, "info" | "warn">;

/** For a command that has no log, but must still show what a bunker asks of the user. */
export const stderrLog: SignerLog = { info: (_, text) => printErr(text), warn: (_, text) => printErr(text) };

/** Who the agent is, wherever its key is kept. */
export interface Identity extends Omit<AgentKey, "secret"> {
  signer: Signer;
  /** Resolves once the signer can decrypt. Until then the agent cannot read its own settings, so it must not run. */
  available(): Promise<void>;
  close(): void;
}

/** Lets Ctrl-C end a wait for the bunker, which comes before there is a daemon to stop. */
async function interruptible<Value>(work: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
  const controller = new AbortController();
  const abort = (): void => controller.abort(new DidactylError("stopped", "Stopped while waiting for the bunker."));
  for (const name of STOP_SIGNALS) process.on(name, abort);
  return work(controller.signal).finally(() => {
    for (const name of STOP_SIGNALS) process.off(name, abort);
  });
}

async function untilDecrypting({ session, nip44 }: BunkerSigner, log: SignerLog, signal: AbortSignal): Promise<void> {
  const sender = keySigner(generateSecretKey(), { curve });
  const sample = await sender.nip44.encrypt(session.user, "Didactyl is starting.");
  const warn = (why: string): void => log.warn("signer_unavailable", `Messages are waiting for the bunker. ${why}`);
  const cancelNotice = systemClock.after(QUIET_WAIT_MS, () => warn("The agent goes on as soon as it answers."));
  for (let failures = 0; ; failures++) {
    try {
      await nip44.decrypt(await sender.getPublicKey(), sample, signal).finally(cancelNotice);
      return;
    } catch (error) {
      if (!isSignerAway(error)) throw error;
      if (failures === 0) warn(messageOf(error));
      await pause(systemClock, backoff(failures), signal);
      signal.throwIfAborted();
    }
  }
}

async function bunkerIdentity(link: string, home: Home, log: SignerLog): Promise<Identity> {
  const { bunkerSessionSchema, connectBunker, parseBunkerLink, resumeBunker } = await import(
    "@didactyl/signer-interface/nip46"
  );
  const { bunker, relays, secret } = parseBunkerLink(link);
  // Each link has its own session file. A link's secret works once, so trying another link must not overwrite a
  // session.
  const name = createHash("sha256").update(JSON.stringify([bunker, relays.toSorted(), secret]));
  const file = join(home.folder, `bunker-${name.digest("hex").slice(0, 16)}.json`);
  const unpaired = bunkerSessionSchema.pick({ version: true, clientKey: true });
  const stored = readStored(file, z.union([bunkerSessionSchema, unpaired.strict()]));
  const clientKey = stored?.clientKey ?? Buffer.from(generateSecretKey()).toString("hex");
  if (stored) chmodSync(file, 0o600);
  else writePrivate(file, JSON.stringify({ version: 1, clientKey }));

  const onAuthUrl = (url: string): void => log.warn("auth_url", `The bunker asks for your approval at ${url}`);
  function onSession(session: BunkerSession): void {
    log.info("bunker", `The bunker is now reached on ${session.relays.join(", ")}.`);
    try {
      writePrivate(file, JSON.stringify(session));
    } catch (error) {
      log.warn("bunker", `Its new relays could not be stored, so the next start uses the old. ${messageOf(error)}`);
    }
  }
  const options = { WebSocket: BoundedWebSocket, curve, name: "Didactyl", onAuthUrl, onSession };
  let signer: BunkerSigner;
  if (stored && "user" in stored) {
    signer = resumeBunker(stored, { ...options, secret });
  } else {
    log.info("bunker", `Connecting to the bunker on ${relays.join(", ")}. Approve the request there if it asks.`);
    signer = await interruptible((signal) => connectBunker(link, { ...options, clientKey, signal }));
    try {
      writePrivate(file, JSON.stringify(signer.session));
    } catch (error) {
      signer.close();
      throw error;
    }
  }
  const pubkey = signer.session.user;
  return {
    signer,
    pubkey,
    npub: npubEncode(pubkey),
    spellings: [clientKey],
    unused: false,
    available: () => interruptible((signal) => untilDecrypting(signer, log, signal)),
    close: signer.close,
  };
}

export const usesBunker = (link: string | undefined): link is string =>
  Boolean(link) && !process.env.DIDACTYL_NSEC?.trim();

/** The agent's signer: DIDACTYL_NSEC, else the bunker, else the key in the home. */
export async function openIdentity(bunkerLink: string | undefined, home: Home, log: SignerLog): Promise<Identity> {
  if (usesBunker(bunkerLink)) {
    return bunkerIdentity(bunkerLink, home, log).catch((error) => {
      if (!(error instanceof DidactylError) || error.code === "bad_file") throw error;
      const why = error.code === "signer_unavailable" ? " The first start needs it, to learn the agent's key." : "";
      throw new DidactylError(error.code, `${home.configFile}: signer.bunker: ${error.message}${why}`);
    });
  }
  if (bunkerLink) log.warn("config", "DIDACTYL_NSEC is set, so signer.bunker is not used.");
  const { secret, ...key } = await agentKey(home);
  return { ...key, signer: keySigner(secret, { curve }), async available() {}, close() {} };
}

/** Throws if the home has no key. For commands that must not make one, as `openIdentity` would. */
export function requireAgent(home: Home, config: Config, fix: string): void {
  if (config.signer.bunker || process.env.DIDACTYL_NSEC?.trim() || existsSync(home.keyFile)) return;
  throw new DidactylError("no_agent", `There is no agent in ${home.folder}. Check --home, or ${fix}`);
}
