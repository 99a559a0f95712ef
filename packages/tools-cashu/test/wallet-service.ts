// A wallet service written from NIP-47, on a relay in memory.
import { keySigner } from "@didactyl/agent";
import { decode } from "light-bolt11-decoder";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { curve } from "../../../apps/daemon/src/curve.ts";
import { invoiceFor, satsIn } from "./lightning.ts";

const hashOf = (invoice) => decode(invoice).sections.find(({ name }) => name === "payment_hash").value;
export const refusal = (code, message = "No") => ({ error: { code, message } });

export async function walletService(w, { cipher = "nip44" } = {}) {
  const relay = w.network.add("wss://wallet.example");
  const [secret, clientSecret] = [generateSecretKey(), generateSecretKey()];
  const signer = keySigner(secret, { curve });
  const sign = (kind, tags, content) => signer.signEvent({ kind, created_at: w.now(), tags, content });
  const client = getPublicKey(clientSecret);
  const states = new Map();

  const methods = {
    get_balance: () => ({ result: { balance: service.sats * 1000 } }),
    make_invoice({ amount }) {
      const invoice = invoiceFor(amount / 1000, w.now());
      states.set(hashOf(invoice), "pending");
      return { result: { invoice } };
    },
    lookup_invoice: ({ payment_hash }) =>
      states.has(payment_hash)
        ? { result: { state: states.get(payment_hash), fees_paid: 1500 } }
        : refusal("NOT_FOUND"),
    pay_invoice({ invoice }) {
      if (satsIn(invoice) > service.sats) return refusal("INSUFFICIENT_BALANCE", "Top me up");
      // Unlike Lightning it pays an invoice again, so that a careless repeat shows.
      service.paid.push(invoice);
      service.sats -= satsIn(invoice);
      service.mark(invoice, "settled");
      service.onPaid?.(invoice);
      return { result: { preimage: "00".repeat(32), fees_paid: 1500 } };
    },
  };
  const secretHex = Buffer.from(clientSecret).toString("hex");
  const service = {
    relay,
    client,
    secret: secretHex,
    link: `nostr+walletconnect://${getPublicKey(secret)}?relay=${encodeURIComponent(relay.url)}&secret=${secretHex}`,
    sats: 1000,
    paid: [],
    requests: [],
    onPaid: undefined,
    mark: (invoice, state) => states.set(hashOf(invoice), state),
    /** Stands between a request and its answer. Undefined is silence. */
    handle: (_method, usual) => usual(),
  };

  relay.put(
    await sign(13194, cipher === "nip44" ? [["encryption", "nip44_v2 nip04"]] : [], Object.keys(methods).join(" ")),
  );
  relay.onEvent(async ({ id, kind, pubkey, content }) => {
    if (kind !== 23194) return;
    const { method, params } = JSON.parse(await signer[cipher].decrypt(client, content));
    service.requests.push({ method, pubkey });
    const answer = service.handle(method, () => methods[method](params), params);
    if (!answer) return;
    const text = await signer[cipher].encrypt(client, JSON.stringify({ result_type: method, ...answer }));
    relay.put(await sign(23195, Object.entries({ p: client, e: id }), text));
  });
  return service;
}
