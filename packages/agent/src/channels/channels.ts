import type { Network } from "@didactyl/nostr";
import { type Changes, messageOf } from "@didactyl/util";
import type { Uses } from "../services.ts";
import type { Channel, Delivery, MessageRef } from "./channel.ts";

export interface Channels {
  all: Channel[];
  /** Undefined if the program no longer has the channel that an older run came from. */
  of(message: MessageRef | undefined): Channel | undefined;
  /** Records the deliveries and `changes` in one write, and gives the function that calls their `send`. */
  record(deliveries: Delivery[], changes?: Changes): Promise<() => void>;
}

export function createChannels({ outbox, warn }: Pick<Network, "outbox"> & Uses<"warn">, all: Channel[]): Channels {
  return {
    all,
    of: (message) => all.find(({ name }) => name === message?.channel),
    async record(deliveries, changes) {
      const parcels = deliveries.flatMap((each) => each.parcels ?? []);
      await outbox.add(parcels, Object.assign({}, changes, ...deliveries.map((each) => each.changes)));
      return () => {
        for (const each of deliveries)
          (async () => each.send?.())().catch((error) => warn("channel", messageOf(error)));
      };
    },
  };
}
