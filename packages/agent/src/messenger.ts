import { type Composed, composeMessage, type Host, type Parcel } from "@didactyl/nostr";
import { type Changes, readKey, seconds } from "@didactyl/util";
import * as z from "zod";
import type { Base } from "./base.ts";
import type { Asker } from "./journal/run.ts";
import type { Seen } from "./journal/seen.ts";

const protocolSchema = z.enum(["nip04", "nip17"]);
const LAST_ADMIN = "meta/last-admin";
/** Anyone but the admin may name relays that never answer, so their messages are not kept for ever. */
const KEPT_FOR_OTHERS_SECONDS = 7 * 86_400;

/** Writes DMs. Nothing leaves until `post`, which records it together with whatever it concludes. */
export interface Messenger {
  compose: Host["compose"];
  /** The changes that remember how someone last wrote to us. */
  heardFrom(asker: Asker): Changes;
  /** `alsoAnswers` names further messages that this settles. A caller of the API gets no DM. */
  answer(asker: Asker, text: string, alsoAnswers?: string[]): Promise<Parcel[]>;
  /** An unprompted DM to the admin, and to the owner's key if that wrote last. */
  toAdmin(text: string): Promise<Parcel[]>;
  post(parcels: Parcel[], changes?: Changes): Promise<void>;
}

export function createMessenger(base: Base, seen: Seen): Messenger {
  const { pubkey, signer, storage, directory, outbox, people, clock } = base;

  const compose: Host["compose"] = async (draft) => {
    const known = draft.protocol ?? (await readKey(storage, `protocol/${draft.to}`, protocolSchema));
    const hasInbox = async (): Promise<boolean> => {
      const lists = await directory.listsOf(draft.to).catch(() => undefined);
      return Boolean(signer.nip44 && (!signer.nip04 || lists?.inbox.length));
    };
    const protocol = known ?? ((await hasInbox()) ? "nip17" : "nip04");
    return composeMessage(base, { ...draft, protocol, text: base.redact(draft.text) });
  };

  function kept(to: string, { parcels }: Composed): Parcel[] {
    const terms =
      people.tierOf(to) === "admin" ? { insist: true } : { expires: seconds(clock) + KEPT_FOR_OTHERS_SECONDS };
    return parcels.map((parcel, index) => (index === 0 ? { ...parcel, ...terms } : parcel));
  }

  return {
    compose,
    heardFrom: ({ from, via }) =>
      via === "api"
        ? {}
        : { [`protocol/${from}`]: JSON.stringify(via), ...(people.tierOf(from) === "admin" && { [LAST_ADMIN]: from }) },
    async answer({ id, from, via, createdAt }, text, alsoAnswers = []) {
      if (via === "api") return [];
      const tags = [...alsoAnswers.map((other) => ["e", other]), ["automatic"]];
      return kept(from, await compose({ to: from, text, protocol: via, replyTo: { id, createdAt }, tags }));
    },
    async toAdmin(text) {
      const last = await storage.get(LAST_ADMIN);
      const readers = people.admins().filter((key, index) => index === 0 || key === last);
      const parcels = readers.map(async (to) => {
        const protocol = to === people.admin() || !signer.nip44 ? undefined : "nip17";
        return kept(to, await compose({ to, text, protocol, tags: [["automatic"]] }));
      });
      return (await Promise.all(parcels)).flat();
    },
    async post(parcels, changes = {}) {
      // Our own copies come back to us. Marked as seen, they cost no decryption.
      const copies = parcels
        .flatMap(({ events }) => events)
        .filter(({ tags }) => tags[0]?.[1] === pubkey)
        .map(({ id }) => seen.row(id, seconds(clock)));
      await outbox.add(parcels, Object.assign({}, changes, ...copies));
    },
  };
}
