// NIP-29 as a member speaks it. A group lives on one relay, and each event names it in an `h` tag. Nothing here goes to
// any other relay.
import { type Failure, type Filter, type Network, tagValue, tagValues } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, seconds } from "@didactyl/util";
import type { Group } from "../../settings/groups.ts";
import { repliedTo } from "../dm-reading.ts";

export const CHAT = 9;
const JOIN_REQUEST = 9021;
const LEAVE_REQUEST = 9022;
const MEMBERS = 39002;
/** NIP-29 recommends three references, to others' events among the last 50. */
const REFERENCES = 3;
const LOOKED_AT = 20;

export const isAboutReferences = (reason: string): boolean => /\bprevious\b|\btimeline\b/i.test(reason);

/** The id that a chat message replies to: its `q` tag (NIP-C7), or an `e` tag as some clients have it. */
export const parentOf = (event: NostrEvent): string | undefined =>
  repliedTo(event) ?? tagValues(event, "q").find((id) => /^[\da-f]{64}$/.test(id));

export interface GroupRelay {
  /** The group's chat messages, newest first. Undefined if the relay refuses for good. Rejects while it is away. */
  read(filter: Filter, signal?: AbortSignal): Promise<NostrEvent[] | undefined>;
  /** The `previous` tag for an event that is sent now, or none if there is nothing to refer to. */
  references(): Promise<string[][]>;
  /** These two give the relay's refusal, if there is one. */
  join(code?: string): Promise<Failure | undefined>;
  leave(): Promise<Failure | undefined>;
  /** Undefined if the relay shows no list of members. */
  isListed(): Promise<boolean | undefined>;
}

export function groupRelay({ pubkey, signer, transport, clock, stopping }: Network, { relay, id }: Group): GroupRelay {
  const relays = [relay];

  const read: GroupRelay["read"] = async (filter, signal = stopping) => {
    const options = { relays, signal, page: filter.since !== undefined };
    const { events, failed } = await transport.query([{ kinds: [CHAT], "#h": [id], ...filter }], options);
    if (failed[0]?.temporary) throw new DidactylError("no_relay", `${relay}: ${failed[0].reason}`);
    return failed[0] ? undefined : events.filter((event) => tagValue(event, "h") === id);
  };

  async function references(): Promise<string[][]> {
    const events = (await read({ limit: LOOKED_AT }).catch(() => undefined)) ?? [];
    const others = events.filter((event) => event.pubkey !== pubkey).slice(0, REFERENCES);
    return others.length > 0 ? [["previous", ...others.map((event) => event.id.slice(0, 8))]] : [];
  }

  async function request(kind: number, tags: string[][] = []): Promise<Failure | undefined> {
    async function send(more: string[][]): Promise<Failure | undefined> {
      const template = { kind, created_at: seconds(clock), content: "", tags: [["h", id], ...tags, ...more] };
      const event = await signer.signEvent(template, stopping);
      return (await transport.publish(event, { relays, signal: stopping })).failed[0];
    }
    const failure = await send([]);
    return failure && isAboutReferences(failure.reason) ? send(await references()) : failure;
  }

  return {
    read,
    references,
    async join(code) {
      const failure = await request(JOIN_REQUEST, code ? [["code", code]] : []);
      return /\balready (a |in )?(member|the group|joined)/i.test(failure?.reason ?? "") ? undefined : failure;
    },
    leave: () => request(LEAVE_REQUEST),
    async isListed() {
      const { events } = await transport.query([{ kinds: [MEMBERS], "#d": [id] }], { relays, signal: stopping });
      return events[0] && tagValues(events[0], "p").includes(pubkey);
    },
  };
}
