// The rules for which relays are connected, and signed in to.

import { must, mustEqual, type Rule } from "./stage.ts";
import { arrival } from "./subscriptions.ts";

export const connectionRules = {
  "sign-in": {
    says: "A relay that demands NIP-42 gets it from the session's signer, on each new connection",
    async check(stage) {
      for (const auth of ["connect", "req", "event"] as const) {
        const relay = stage.addRelay({ auth });
        const transport = await stage.open([relay]);
        const { answered } = await stage.finish(transport.publish(await stage.note("first")));
        mustEqual(answered, [relay.url], `those that took an event, with a challenge at "${auth}"`);
        const { events } = await stage.finish(transport.query([{ kinds: [1] }]));
        must(events.length === 1, `a query found nothing, with a challenge at "${auth}"`);
        const heard = stage.listen(transport);
        await arrival(stage, heard, "first");
        relay.dropConnections();
        relay.put(await stage.note("after reconnecting"));
        await arrival(stage, heard, "after reconnecting");
        transport.close();
      }
    },
  },

  "private-addresses": {
    says: "A relay at a private address is contacted only if it is the transport's own, or the session trusts it",
    async check(stage) {
      const at = (name: string) => stage.addRelay({}, `ws://${name}.localhost`);
      const [own, trusted, other] = [at("own"), at("trusted"), at("other")];
      // A public name first: this fails if the transport opens real sockets.
      const first = stage.addRelay();
      const transport = await stage.open([first], { trusts: (url) => url === trusted.url });
      transport.setRelays([first.url, own.url]);
      const relays = [own.url, trusted.url, other.url];
      stage.listen(transport, { alsoOn: [other.url] });
      await stage.finish(transport.publish(await stage.note("gm"), { relays }));
      const { answered } = await stage.finish(transport.query([{ kinds: [1] }], { relays, patient: true }));
      must(!stage.dialled.some((url) => url.startsWith(other.url)), `it connected to ${other.url}`);
      mustEqual(answered.toSorted(), [own.url, trusted.url], "those that answered");
    },
  },

  "own-relays": {
    says: "`status`, `onStatus` and subscriptions follow the transport's own relays, and `setRelays` changes them",
    async check(stage) {
      const [first, second, other] = [stage.addRelay(), stage.addRelay(), stage.addRelay()];
      second.put(await stage.note("on the new relay"));
      other.put(await stage.note("on another relay"));
      let told: string | undefined;
      const transport = await stage.open([first], {
        onStatus({ url, state }) {
          if (url === second.url) told = state;
        },
      });
      const heard = stage.listen(transport, { alsoOn: [other.url] });
      await arrival(stage, heard, "on another relay");
      transport.setRelays([second.url]);
      await arrival(stage, heard, "on the new relay");
      mustEqual(
        transport.status().map(({ url }) => url),
        [second.url],
        "the relays in `status`",
      );
      second.faults.down = true;
      await stage.until(() => told === "down" && transport.status()[0]?.state === "down", "an outage was not reported");
    },
  },
} satisfies Record<string, Rule>;
