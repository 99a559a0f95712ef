// Whether a message in a room is said to the agent, and when an exchange with another bot has gone on long enough.
import type { Network, Store } from "@didactyl/nostr";
import { decodeNip19 } from "@didactyl/signer-interface";
import { MINUTE, parseJson } from "@didactyl/util";
import QuickLRU from "quick-lru";
import * as z from "zod";
import type { Uses } from "../../services.ts";
import type { OwnMessage } from "../channel.ts";
import { AUTOMATIC } from "../dm-sender.ts";

/** One sender gets this many answers in a row, until the admin writes in that room or there is a pause. */
const MAX_TURNS = 8;
const PAUSE_SECONDS = 5 * MINUTE;
const MAX_KEYS_READ = 50;
/** Not as part of a link, such as one to a profile page. */
const KEY = /(?<![\w/=.])(?:npub1[\da-z]{58}|nprofile1[\da-z]{1,1000})/g;

const name = z.string().trim().toLowerCase().optional().catch(undefined);
const profileSchema = z.object({ name, display_name: name });

export interface Addressing {
  /** Whether a text has the agent's npub or nprofile, or `@` and the name in its profile. */
  isMentionedIn(text: string): boolean;
  /** The admin has written in this room, so whatever goes on there is not two bots alone. */
  noteAdmin(room: string): void;
  /** The message, marked as automatic if its sender has had their turns. It may be passed more than once. */
  counted(room: string, message: OwnMessage): OwnMessage;
}

/** Another agent's own answer. To answer it could start an endless exchange. */
export const isAutomatic = ({ tags }: { tags: string[][] }): boolean => tags.some(([tag]) => tag === AUTOMATIC);

export function createAddressing({
  network: { pubkey },
  store,
  people,
}: Uses<"people"> & { network: Network; store: Store }): Addressing {
  const turns = new QuickLRU<string, { room: string; count: number; at: number }>({ maxSize: 1000 });
  const isOver = new QuickLRU<string, boolean>({ maxSize: 5000 });

  function isOurKey([text]: RegExpMatchArray): boolean {
    const pointer = decodeNip19(text);
    return (pointer?.type === "nprofile" ? pointer.data.pubkey : pointer?.data) === pubkey;
  }

  function hasOurName(text: string): boolean {
    const profile = profileSchema.safeParse(parseJson(store.peek({ kind: 0 })?.content ?? "")).data ?? {};
    return Object.values(profile).some((each) => {
      const literal = each?.slice(0, 100).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
      return literal && new RegExp(`(?<![\\p{L}\\p{N}/])@${literal}(?![.-]?[\\p{L}\\p{N}_])`, "u").test(text);
    });
  }

  function takeTurn(room: string, { sender, createdAt = 0 }: OwnMessage): boolean {
    const last = turns.get(room + sender);
    const count = last && createdAt - last.at < PAUSE_SECONDS ? last.count : 0;
    if (count < MAX_TURNS) turns.set(room + sender, { room, count: count + 1, at: createdAt });
    return count < MAX_TURNS;
  }

  return {
    isMentionedIn(text) {
      const lower = text.toLowerCase();
      return (
        [...lower.matchAll(KEY)].slice(0, MAX_KEYS_READ).some(isOurKey) || (lower.includes("@") && hasOurName(lower))
      );
    },
    noteAdmin(room) {
      for (const [key, each] of [...turns]) if (each.room === room) turns.delete(key);
    },
    counted(room, message) {
      if (people.tierOf(message.sender) === "admin") return message;
      if (!isOver.has(message.id)) isOver.set(message.id, !takeTurn(room, message));
      return { ...message, isAutomatic: isOver.get(message.id) };
    },
  };
}
