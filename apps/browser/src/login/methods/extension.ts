import type { Signer } from "@didactyl/signer-interface";
import { nip07Signer } from "@didactyl/signer-interface/nip07";
import { DidactylError } from "@didactyl/util";
import { base64 } from "@scure/base";
import type { Access } from "../access.ts";
import type { Lock } from "../stored.ts";

declare global {
  interface Window {
    nostr?: Signer;
  }
}

type ExtensionLock = Extract<Lock, { cipher: string }>;
type Source = ExtensionLock["by"];

/** Fixed, so that no link can choose what gets to act as the signer. */
const SCRIPT = "./signer.js";
/** Extensions and scripts may install `window.nostr` a little after the page has loaded. */
const INSTALL_MS = 2000;

let scriptLoaded = false;

async function loadScript(): Promise<void> {
  if (scriptLoaded) return;
  await new Promise((resolve, reject) => {
    const missing = "This site has no signer script. Whoever hosts the page can put one beside it, as signer.js.";
    const onerror = (): void => reject(new DidactylError("no_script", missing));
    document.head.append(Object.assign(document.createElement("script"), { src: SCRIPT, onload: resolve, onerror }));
  });
  scriptLoaded = true;
}

async function findSigner(source: Source): Promise<Signer> {
  if (source === "script") await loadScript();
  for (let waited = 0; !window.nostr && waited < INSTALL_MS; waited += 100)
    await new Promise((resolve) => setTimeout(resolve, 100));
  if (source === "script" && !window.nostr)
    throw new DidactylError("no_script", "signer.js loaded, but did not install window.nostr.");
  return nip07Signer(window.nostr);
}

/** The storage secret is random, and kept encrypted to the account itself, so only the signer can open it. */
export async function withExtension(by: Source): Promise<Access> {
  const signer = await findSigner(by);
  const pubkey = await signer.getPublicKey();
  const cipher = signer.nip44 ? "nip44" : "nip04";
  const secret = crypto.getRandomValues(new Uint8Array(32));
  const sealed = await signer[cipher]?.encrypt(pubkey, base64.encode(secret));
  if (!sealed)
    throw new DidactylError("no_cipher", "This signer cannot encrypt (NIP-44 or NIP-04), so it cannot send messages.");
  return { pubkey, signer, secret, lock: { by, cipher, sealed } };
}

export async function resumeExtension(pubkey: string, lock: ExtensionLock): Promise<Access> {
  const signer = await findSigner(lock.by);
  if ((await signer.getPublicKey()) !== pubkey)
    throw new DidactylError("other_account", "The signer is on another account. Switch it back, or sign out.");
  const secret = await signer[lock.cipher]?.decrypt(pubkey, lock.sealed);
  if (!secret) throw new DidactylError("no_cipher", "The signer can no longer decrypt what it stored here.");
  return { pubkey, signer, lock, secret: base64.decode(secret) };
}
