import type { NostrEvent } from "@didactyl/signer-interface";
import { COMMENT } from "./kinds.ts";
import { HEX_ID } from "./references.ts";

/** The `e` tags that name a note's root and parent, by NIP-10's markers or, in older notes, by position. */
export function threadOf({ kind, tags }: NostrEvent): { root?: string[]; parent?: string[] } {
  const events = tags.filter(([name, id = ""]) => name === "e" && HEX_ID.test(id));
  if (kind === COMMENT) return { parent: events[0] };
  const [root, reply] = ["root", "reply"].map((marker) => events.find((tag) => tag[3] === marker));
  if (root || reply) return { root: root ?? reply, parent: reply ?? root };
  const unmarked = events.filter((tag) => tag[3] !== "mention");
  return { root: unmarked[0], parent: unmarked.at(-1) };
}
