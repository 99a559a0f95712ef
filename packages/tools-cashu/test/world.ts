import { getDecodedToken } from "@cashu/cashu-ts";
import { call } from "@didactyl/core/testing";
import { expect } from "vitest";
import { world } from "../../agent/test/world.ts";
import { cashuTools } from "../src/index.ts";
// Loaded here, so that the pack's own import takes no real time while the fake clock runs.
import "../src/wallet.ts";
import { invoiceFor } from "./lightning.ts";
import { testLnurl } from "./lnurl.ts";
import { sum, testMint } from "./mint.ts";

export const toolNamed = (name) => (/^(nostr|lightning)_/.test(name) ? name : `cashu_wallet_${name}`);

/** An agent with the wallet, a mint in memory, and Bob, who takes nutzaps there. */
export function walletWorld(mintOptions = {}) {
  const w = world();
  const mint = testMint({ now: w.now, ...mintOptions });
  const lnurl = testLnurl({ now: w.now });
  const bob = w.person();
  const sealed = (value) => w.signer.nip44.encrypt(w.pubkey, JSON.stringify(value));
  const opened = async ({ content }) => JSON.parse(await w.signer.nip44.decrypt(w.pubkey, content));

  const t = {
    w,
    mint,
    lnurl,
    bob,
    opened,
    fetched: [],
    /** Every result, warning and answer that the agent has given out. */
    said: [],
    fetch: (url, init) => (url.startsWith(lnurl.origin) ? lnurl : mint).fetch(url, init),

    async start({ dailySats = 0, nwc = undefined, ...options } = {}) {
      const agent = await w.start({
        tools: [cashuTools()],
        overrides: { timezone: "UTC", wallet: { mints: [mint.url], nwc }, budget: { daily_sats: dailySats } },
        fetch(url, init) {
          t.fetched.push(url);
          return t.fetch(url, init);
        },
        ...options,
      });
      for (const name of ["result", "warning", "outcome"]) agent.on(name, (event) => t.said.push(event));
      return t;
    },
    call: (name, input = {}) => w.settle(w.agent.call(toolNamed(name), input)),
    /** The model makes one call. Gives what the admin hears. */
    async modelCalls(tool, input) {
      w.model.script = ({ results }) => (results.length === 0 ? call(toolNamed(tool), input) : "Finished.");
      return (await w.say("Pay it")).join("\n");
    },
    tip: (amount) => t.modelCalls("send_token", { recipient: bob.pubkey, amount }),
    sats: async () => (await t.call("balance")).sats,
    invoice: (sats, description) => invoiceFor(sats, w.now(), description),

    /** Puts an event of the agent's on the relay, as another wallet with its key would. */
    async plant(kind, value, created_at = w.now()) {
      const event = await w.signer.signEvent({ kind, created_at, tags: [], content: await sealed(value) });
      w.relay.put(event);
      return event;
    },
    fund: (...amounts) => t.plant(7375, { mint: mint.url, proofs: amounts.map((amount) => mint.issue(amount)) }),
    /** The sum in the relay's token events, with no help from the mint or from local storage. */
    async onRelay() {
      const tokens = await Promise.all(w.relay.find({ kinds: [7375] }).map(opened));
      return sum(tokens.flatMap(({ proofs }) => proofs));
    },

    givesAddress: (person, name) =>
      person.publish({ kind: 0, content: JSON.stringify({ name, lud16: `${name}@pay.example` }) }),
    bobTakesNutzaps: (url = mint.url) =>
      bob.publish({
        kind: 10019,
        tags: [
          ["relay", w.relay.url],
          ["mint", url, "sat"],
          ["pubkey", bob.pubkey],
        ],
      }),
    /** The proofs of each token and nutzap that Bob got. The unlocked ones are checked by the mint. */
    bobGot() {
      const tokens = bob.inbox.map(({ text }) => getDecodedToken(text, [mint.keys().id]).proofs);
      for (const proofs of tokens) {
        mint.checkInputs(proofs.map(({ dleq, amount, ...proof }) => ({ ...proof, amount: amount.toNumber() })));
      }
      const nutzaps = w.relay.find({ kinds: [9321], "#p": [bob.pubkey] });
      const proofsIn = ({ tags }) => tags.filter(([name]) => name === "proof").map(([, json]) => JSON.parse(json));
      return [...tokens, ...nutzaps.map(proofsIn)];
    },
    async enableNutzaps() {
      expect(await t.call("nutzap", { action: "enable" })).toMatchObject({ success: true });
      const [{ tags }] = w.relay.find({ kinds: [10019], authors: [w.pubkey] });
      return `02${tags.find(([name]) => name === "pubkey")[1]}`;
    },
    nutzap: (proofs, url = mint.url, content = "") =>
      bob.publish({
        kind: 9321,
        content,
        tags: [...proofs.map((proof) => ["proof", JSON.stringify(proof)]), ["u", url], ["p", w.pubkey]],
      }),
  };
  return t;
}
