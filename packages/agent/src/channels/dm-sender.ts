import { type Composed, composeMessage, type Host, type Network, type Parcel } from "@didactyl/nostr";
import { type Changes, DAY, readKey, seconds } from "@didactyl/util";
import * as z from "zod";
import type { Seen } from "../intake/seen.ts";
import type { Uses } from "../services.ts";
import type { Delivery, MessageRef } from "./channel.ts";

export const protocolSchema = z.enum(["nip04", "nip17"]);
const LAST_ADMIN = "meta/last-admin";
/** Anyone but the admin may name relays that never answer, so their messages are not kept for ever. */
const KEPT_FOR_OTHERS_SECONDS = 7 * DAY;
/** Tells another agent that this DM is no request, so that two agents do not answer each other for ever. */
export const AUTOMATIC = "automatic";

/** Encrypts and signs DMs. Only `send` lets one leave. */
export interface DmSender {
  compose: Host["compose"];
  /** The rows that remember how someone last wrote to us, so that we write to them in the same way. */
  heardFrom(message: MessageRef): Changes;
  answer(to: MessageRef, text: string, alsoAnswers: string[]): Promise<Delivery>;
  /** An unprompted DM to the admin, and to the owner's key if that wrote last. */
  toAdmin(text: string): Promise<Delivery>;
  send(parcels: Parcel[], changes?: Changes): Promise<void>;
}

export function createDmSender({
  network,
  people,
  redact,
  seen,
}: Uses<"people" | "redact"> & { network: Network; seen: Seen }): DmSender {
  const { pubkey, signer, storage, directory, outbox, clock } = network;

  const compose: Host["compose"] = async (draft) => {
    const known = draft.protocol ?? (await readKey(storage, `protocol/${draft.to}`, protocolSchema));
    const hasInbox = async (): Promise<boolean> => {
      const lists = await directory.listsOf(draft.to).catch(() => undefined);
      return Boolean(signer.nip44 && (!signer.nip04 || lists?.inbox.length));
    };
    const protocol = known ?? ((await hasInbox()) ? "nip17" : "nip04");
    return composeMessage(network, { ...draft, protocol, text: redact(draft.text) });
  };

  /** The recipient's copy is retried for ever if it is the admin's, and otherwise for a week. */
  function withDeadline(to: string, { parcels }: Composed): Parcel[] {
    const terms =
      people.tierOf(to) === "admin" ? { insist: true } : { expires: seconds(clock) + KEPT_FOR_OTHERS_SECONDS };
    return parcels.map((parcel, index) => (index === 0 ? { ...parcel, ...terms } : parcel));
  }

  /** Our own copies come back to us. Marked as seen, they cost no decryption. */
  function deliveryOf(parcels: Parcel[]): Delivery {
    const copies = parcels.flatMap(({ events }) => events).filter(({ tags }) => tags[0]?.[1] === pubkey);
    return { parcels, changes: Object.assign({}, ...copies.map(({ id }) => seen.row(id, seconds(clock)))) };
  }

  return {
    compose,
    heardFrom: ({ from, via }) => ({
      [`protocol/${from}`]: JSON.stringify(via),
      ...(people.tierOf(from) === "admin" && { [LAST_ADMIN]: from }),
    }),
    async answer({ id, from, via, createdAt }, text, alsoAnswers) {
      const tags = [...alsoAnswers.map((other) => ["e", other]), [AUTOMATIC]];
      const draft = { to: from, text, protocol: protocolSchema.parse(via), replyTo: { id, createdAt }, tags };
      return deliveryOf(withDeadline(from, await compose(draft)));
    },
    async toAdmin(text) {
      const last = await storage.get(LAST_ADMIN);
      const readers = people.admins().filter((key, index) => index === 0 || key === last);
      const parcels = readers.map(async (to) => {
        const protocol = to === people.admin() || !signer.nip44 ? undefined : "nip17";
        return withDeadline(to, await compose({ to, text, protocol, tags: [[AUTOMATIC]] }));
      });
      return deliveryOf((await Promise.all(parcels)).flat());
    },
    send: async (parcels, changes) => void (await outbox.add(parcels, { ...changes, ...deliveryOf(parcels).changes })),
  };
}
