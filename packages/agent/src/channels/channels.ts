import type { Parcel } from "@didactyl/nostr";
import { type Changes, messageOf } from "@didactyl/util";
import type { Outcome } from "../agent.ts";
import { lastSaidRow } from "../approvals/last-said.ts";
import type { Journal } from "../runs/journal.ts";
import { policyOf } from "../runs/policy.ts";
import { CALLS, COMMANDS } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import type { Channel, Delivery, MessageRef } from "./channel.ts";

export interface Channels {
  all: Channel[];
  /** Undefined if the program no longer has the channel that an older run came from. */
  of(message: MessageRef | undefined): Channel | undefined;
  /** Has the message's channel prepare a reply. One to the admin is noted as the last thing said to them. */
  reply(to: MessageRef, outcome: Outcome, alsoAnswers: string[]): Promise<Delivery>;
  /** Records the deliveries and `changes` in one write, and gives the function that calls their `send`. */
  record(deliveries: Delivery[], changes?: Changes): Promise<() => void>;
}

interface Parts extends Uses<"warn"> {
  /** Writes the parcels and the changes together. */
  outbox: { add(parcels: Parcel[], changes: Changes): Promise<unknown> };
  journal: Journal;
}

export function createChannels({ outbox, warn, journal }: Parts, all: Channel[]): Channels {
  return {
    all,
    of: (message) => all.find(({ name }) => name === message?.channel),
    async reply(to, outcome, alsoAnswers) {
      const delivery = (await all.find(({ name }) => name === to.channel)?.reply(to, outcome, alsoAnswers)) ?? {};
      const run = journal.get(outcome.run);
      const isToAdmin = run && (policyOf(run).isAttended ? run.conversation !== CALLS : to.id === run.approver?.id);
      // A message that was turned away keeps no text. Its answer, such as a request for the code, changes no subject.
      if (!isToAdmin || (run.lane === COMMANDS && !run.text)) return delivery;
      const { text, approval, status } = outcome;
      const isModels = status === "answered" && run.plan !== undefined;
      const said = lastSaidRow(run.conversation, { text, code: approval?.code, isModels });
      return { ...delivery, changes: { ...delivery.changes, ...said } };
    },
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
