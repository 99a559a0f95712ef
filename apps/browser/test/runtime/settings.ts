import { keySigner } from "@didactyl/signer-interface/key";

/** Puts an agent's settings on a relay, as an earlier start elsewhere would have. */
export async function storeSettings(relay, { nsec, pubkey }, { admin, llm }) {
  const signer = keySigner(nsec);
  for (const [d, record] of Object.entries({
    llm_config: llm,
    agent_config: { version: 1, admin: { pubkey: admin } },
  })) {
    const content = await signer.nip44.encrypt(pubkey, JSON.stringify(record));
    relay.put(await signer.signEvent({ kind: 30078, created_at: 1_700_000_000, tags: [["d", d]], content }));
  }
}
