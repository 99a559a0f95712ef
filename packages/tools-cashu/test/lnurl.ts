// A Lightning provider written from LUD-06, LUD-16 and NIP-57. Every name at its domain has an address.
import { invoiceFor } from "./lightning.ts";

export function testLnurl({ origin = "https://pay.example", now }) {
  const lnurl = {
    origin,
    /** Each request for an invoice, with the invoice that it got. */
    asked: [],
    /** These replace fields of the first answer, and the whole of the second. */
    endpoint: {},
    answer: undefined,
    async fetch(target) {
      const { pathname, searchParams } = new URL(target);
      const name = pathname.split("/").at(-1);
      if (pathname.startsWith("/.well-known/lnurlp/")) {
        const limits = { minSendable: 1000, maxSendable: 1_000_000 };
        const zaps = { allowsNostr: true, nostrPubkey: "ab".repeat(32) };
        return Response.json({
          tag: "payRequest",
          callback: `${origin}/pay/${name}?v=1`,
          ...limits,
          ...zaps,
          ...lnurl.endpoint,
        });
      }
      const sats = Number(searchParams.get("amount")) / 1000;
      const invoice = invoiceFor(sats, now());
      lnurl.asked.push({ name, sats, invoice, request: JSON.parse(searchParams.get("nostr")) });
      return Response.json(lnurl.answer ?? { pr: invoice, routes: [] });
    },
  };
  return lnurl;
}
