import { parsePublicKey, parseSecretKey } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import { base64 } from "@scure/base";
import { createStore, get, set } from "idb-keyval";
import * as z from "zod";
import type { Access } from "../access.ts";
import { daemonRelay } from "../daemon.ts";
import type { Lock } from "../stored.ts";
import { keyAccess } from "./key.ts";

const grantSchema = z.object({
  key: z.string().transform((text) => parseSecretKey(text)),
  agent: z.string().transform(parsePublicKey),
  /** Empty if the agent uses only the daemon's own relay. */
  relays: z.array(z.string()),
});
const refusalSchema = z.object({ error: z.string() });

const keys = createStore("didactyl-link", "keys");
const bytes = (text: string): Uint8Array<ArrayBuffer> => Uint8Array.from(base64.decode(text));

/**
 * Trades a one-time code for the daemon's local owner key, at the page's own origin. There is no password, so the key
 * is kept under one that the browser holds and no script can export.
 */
export async function withLink(code: string): Promise<{ access: Access; relays: string[] }> {
  const ownRelay = daemonRelay();
  if (!ownRelay) throw new DidactylError("bad_link", "A daemon's link works only at that daemon's own address.");
  const response = await fetch("./api/link/redeem", { method: "POST", body: code, redirect: "error" }).catch(() => {
    throw new DidactylError("bad_link", "The daemon did not answer. Start it, and open the link that it prints.");
  });
  const answer: unknown = await response.json();
  if (!response.ok) throw new DidactylError("bad_link", refusalSchema.parse(answer).error);
  const { key, agent, relays } = grantSchema.parse(answer);

  const wrapper = await crypto.subtle.generateKey({ name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"]);
  const iv = crypto.getRandomValues(new Uint8Array(12));
  const sealed = new Uint8Array(await crypto.subtle.encrypt({ name: "AES-GCM", iv }, wrapper, Uint8Array.from(key)));
  await set("wrapper", wrapper, keys);
  const access = await keyAccess(key, { by: "link", agent, iv: base64.encode(iv), sealed: base64.encode(sealed) });
  return { access, relays: relays.length ? relays : [ownRelay] };
}

export async function resumeLink(lock: Extract<Lock, { by: "link" }>): Promise<Access> {
  const wrapper = await get<CryptoKey>("wrapper", keys);
  if (!wrapper)
    throw new DidactylError("bad_link", 'The browser has lost this login. "didactyl link" gives a new one.');
  const key = await crypto.subtle.decrypt({ name: "AES-GCM", iv: bytes(lock.iv) }, wrapper, bytes(lock.sealed));
  return keyAccess(new Uint8Array(key), lock);
}
