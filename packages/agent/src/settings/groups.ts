// How a NIP-29 group is named: by its relay and its id there.
import { parseRelayUrl } from "@didactyl/nostr";
import { decodeNip19 } from "@didactyl/signer-interface";
import { isFields, messageOf } from "@didactyl/util";
import * as z from "zod";

const GROUP_METADATA = 39000;
const MAX_GROUPS = 20;
const FORMS = "Name a group by its relay and id, as in groups.example.com'ID, or by its naddr.";

export interface Group {
  relay: string;
  id: string;
}

/** One spelling for a group, which `parseGroup` reads. */
export const addressOf = ({ relay, id }: Group): string => `${relay}'${id}`;

/** Reads `host'id`, an naddr, or an id with its `relay`. */
export function parseGroup(text: string, relay?: string): Group {
  const pointer = decodeNip19(text);
  const [, host, rest] = /^([^'’‘]+[.:][^'’‘]+|localhost)['’‘](.+)$/.exec(text.trim()) ?? [];
  const isAddress = pointer?.type === "naddr" && pointer.data.kind === GROUP_METADATA;
  const [url, id] = isAddress
    ? [relay || pointer.data.relays?.[0], pointer.data.identifier]
    : [relay || host, (rest ?? text).trim()];
  if (!url || (pointer && !isAddress) || !/^\P{C}{1,200}$/u.test(id)) throw new Error(FORMS);
  return { relay: parseRelayUrl(url), id };
}

const groupSchema = z.preprocess(
  (value, context) => {
    try {
      if (typeof value === "string") return parseGroup(value);
      const { relay, id } = isFields(value) ? value : { relay: undefined, id: undefined };
      if (typeof relay !== "string" || (typeof id !== "string" && typeof id !== "number")) throw new Error(FORMS);
      return parseGroup(String(id), relay);
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
      return z.NEVER;
    }
  },
  z.object({ relay: z.string(), id: z.string() }),
);

/** A list, also when it was typed as one group. */
export const groupsSchema = z.preprocess(
  (value) => (typeof value === "string" || isFields(value) ? [value].flat() : value),
  z.array(groupSchema).max(MAX_GROUPS, `I can be in ${MAX_GROUPS} groups at most.`),
);
