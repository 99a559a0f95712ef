// The runtime with no views: a page that hands its Session to the test.
import { keySigner } from "@didactyl/signer-interface/key";
import { readOnlySigner } from "@didactyl/signer-interface/read-only";
import { encryptedStorage, indexedDbStorage } from "@didactyl/storage/indexeddb";
import { openSession } from "../../src/runtime/open-session.ts";

const aesKey = (byte) =>
  crypto.subtle.importKey("raw", new Uint8Array(32).fill(byte), "AES-GCM", false, ["encrypt", "decrypt"]);

async function start({ nsec, pubkey, relays, withoutNip44 }) {
  const signer = nsec ? { ...keySigner(nsec), ...(withoutNip44 && { nip44: undefined }) } : readOnlySigner(pubkey);
  const storage = encryptedStorage(indexedDbStorage("didactyl"), await aesKey(1));
  const login = { mode: "agent", method: nsec ? "key" : "read-only", pubkey, signer, storage, signOut: async () => {} };
  const session = await openSession(login, { relays, lookupRelays: [] });
  const heard = [];
  for (const name of ["message", "outcome", "warning"])
    session.agent.on(name, (event) => heard.push({ name, ...event }));
  session.onChange(() => {
    const buttons = session
      .clickRequests()
      .flatMap(({ label, accept, decline }) => [
        Object.assign(document.createElement("button"), { textContent: label, onclick: accept }),
        Object.assign(document.createElement("button"), { textContent: "Decline", onclick: decline }),
      ]);
    document.body.replaceChildren(...buttons);
  });
  Object.assign(window, { session, heard });
}

Object.assign(window, { start, aesKey, encryptedStorage, indexedDbStorage });
