import { type Composed, composeMessage, type Host, type Network, type Parcel } from "@didactyl/nostr";
import { type Changes, DAY, HOUR, MINUTE, readKey, seconds } from "@didactyl/util";
import * as z from "zod";
import type { Outcome } from "../agent.ts";
import { lastSaidRow } from "../approvals/last-said.ts";
import type { Seen } from "../intake/seen.ts";
import { ADMIN, type Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import type { Delivery, MessageRef } from "./channel.ts";
import type { Quotes } from "./quotes.ts";

export const protocolSchema = z.enum(["nip04", "nip17"]);
const LAST_ADMIN = "meta/last-admin";
/** Anyone but the admin may name relays that never answer, so their messages are not kept for ever. */
const KEPT_FOR_OTHERS_SECONDS = 7 * DAY;
const KEPT_FOR_AUDIENCE_SECONDS = 6 * HOUR;
/** An answer that is ready only as its question expires still gets this long to be read. */
const SHORTEST_LIFE_SECONDS = MINUTE;
/** Tells another agent that this DM is no request, so that two agents do not answer each other for ever. */
export const AUTOMATIC = "automatic";

/** What there is to know of a DM besides its text. A run's report has that run's `plan`. */
interface About extends Pick<Outcome, "labels" | "approval">, Pick<Run, "plan"> {
  /** A further key of the admin's that is to get it. */
  alsoTo?: string;
  /** When the message that led to it expires, in seconds. */
  expiresAt?: number;
}

/** Encrypts and signs DMs. Only `send` lets one leave. */
export interface DmSender {
  /** For tools. A DM to the admin is noted as the last thing said to them. */
  compose: Host["compose"];
  /** The rows that remember how someone last wrote to us, so that we write to them in the same way. */
  heardFrom(message: MessageRef): Changes;
  answer(to: MessageRef, outcome: Outcome, alsoAnswers: string[]): Promise<Delivery>;
  /** Says that the run for this message is still at work. It does not name the message, so it is no answer to it. */
  progress(to: MessageRef, text: string): Promise<Delivery>;
  /** An unprompted DM to the admin, and to the owner's key if that wrote last. Without `about` it has both labels. */
  toAdmin(text: string, about?: About): Promise<Delivery>;
  send(parcels: Parcel[], changes?: Changes): Promise<void>;
}

export function createDmSender({
  network,
  people,
  redact,
  seen,
  quotes,
}: Uses<"people" | "redact"> & { network: Network; seen: Seen; quotes: Quotes }): DmSender {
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

  /** The admin's copy goes first and is retried for ever, and anyone else's for a while. None outlives its message. */
  function withTerms(to: string, { parcels }: Composed, expiresAt?: number): Parcel[] {
    const tier = people.tierOf(to);
    // In the background, a crowd's answers leave part of each relay's allowance free for the admin's.
    const priority = tier === "audience" ? "background" : "normal";
    const keptSeconds = tier === "audience" ? KEPT_FOR_AUDIENCE_SECONDS : KEPT_FOR_OTHERS_SECONDS;
    const terms: Partial<Parcel> =
      tier === "admin" ? { insist: true, priority: "answer" } : { expires: seconds(clock) + keptSeconds, priority };
    return parcels
      .map((parcel, index): Parcel => ({ ...parcel, ...(index === 0 ? terms : { priority }) }))
      .map((parcel) => (expiresAt ? { ...parcel, expires: Math.min(parcel.expires ?? expiresAt, expiresAt) } : parcel));
  }

  const expiryAfter = (asked?: number): number | undefined =>
    asked && Math.max(asked, seconds(clock) + SHORTEST_LIFE_SECONDS);

  /** Our own copies come back to us. Marked as seen, they cost no decryption. */
  function deliveryOf(parcels: Parcel[]): Delivery {
    const copies = parcels.flatMap(({ events }) => events).filter(({ tags }) => tags[0]?.[1] === pubkey);
    return {
      parcels,
      changes: Object.assign({}, ...copies.map(({ id }) => seen.passedRow(id, { createdAt: seconds(clock) }))),
    };
  }

  /** Composes a DM, and remembers it for a reply to it. */
  async function prepare(
    draft: Parameters<Host["compose"]>[0],
    kind: "answer" | "notice",
    { labels, approval }: About,
  ): Promise<Delivery> {
    const { to, text, expiresAt } = draft;
    const composed = await compose(draft);
    const { parcels, changes } = deliveryOf(withTerms(to, composed, expiresAt));
    const quote = { kind: approval ? "question" : kind, text, labels, code: approval?.code, expiresAt } as const;
    return { parcels, changes: { ...changes, ...quotes.row(composed.id, to, quote) } };
  }

  return {
    async compose(draft) {
      const composed = await compose(draft);
      if (people.tierOf(draft.to) !== "admin") return composed;
      await storage.write({
        ...lastSaidRow(ADMIN, { text: draft.text, isModels: true }),
        ...quotes.row(composed.id, draft.to, { kind: "unknown", text: "", labels: [], isFromTool: true }),
      });
      return composed;
    },
    heardFrom: ({ from, via }) => ({
      // This row is kept for ever.
      ...(people.tierOf(from) !== "audience" && { [`protocol/${from}`]: JSON.stringify(via) }),
      ...(people.tierOf(from) === "admin" && { [LAST_ADMIN]: from }),
    }),
    async answer({ id, from, via, createdAt, expiresAt: asked }, outcome, alsoAnswers) {
      const expiresAt = expiryAfter(asked);
      const protocol = protocolSchema.parse(via);
      const tags = [...alsoAnswers.map((other) => ["e", other]), [AUTOMATIC]];
      const draft = { to: from, text: outcome.text, protocol, replyTo: { id, createdAt }, tags, expiresAt };
      return prepare(draft, "answer", outcome);
    },
    progress({ from, via, expiresAt }, text) {
      const tags = [[AUTOMATIC], ["progress"]];
      return prepare({ to: from, text, protocol: protocolSchema.parse(via), tags, expiresAt }, "notice", {
        labels: [],
      });
    },
    async toAdmin(text, about = { labels: ["foreign", "private"] }) {
      const last = await storage.get(LAST_ADMIN);
      const readers = people.admins().filter((key, index) => index === 0 || key === last || key === about.alsoTo);
      const expiresAt = expiryAfter(about.expiresAt);
      const deliveries = await Promise.all(
        readers.map((to) => {
          const protocol = to === people.admin() || !signer.nip44 ? undefined : "nip17";
          return prepare({ to, text, protocol, tags: [[AUTOMATIC]], expiresAt }, "notice", about);
        }),
      );
      const said = lastSaidRow(ADMIN, { text, code: about.approval?.code, isModels: about.plan !== undefined });
      return {
        parcels: deliveries.flatMap(({ parcels = [] }) => parcels),
        changes: Object.assign(said, ...deliveries.map(({ changes }) => changes)),
      };
    },
    send: async (parcels, changes) => void (await outbox.add(parcels, { ...changes, ...deliveryOf(parcels).changes })),
  };
}
