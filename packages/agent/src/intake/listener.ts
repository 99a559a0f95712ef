import { type Inbox, openInbox } from "@didactyl/nostr";
import { DAY, HOUR, messageOf, seconds, union } from "@didactyl/util";
import type { Base } from "../base.ts";
import type { Seen } from "../journal/seen.ts";
import type { Messenger } from "../messenger.ts";
import type { Admission } from "./admission.ts";
import type { Awaited } from "./awaited.ts";
import { strangerReplier } from "./strangers.ts";

const PRUNE_EVERY_MS = 6 * HOUR * 1000;
const FIRST_PRUNE_MS = 60_000;

export interface Listener {
  /** Resolves once the backlog is recorded, or the relays have had `patienceMs`. */
  start(patienceMs: number): Promise<void>;
  /** Looks through the relays again if there is now someone new to listen to. */
  refresh(): void;
  /** It can be started again. */
  stop(): void;
}

export interface ListenerParts {
  seen: Seen;
  messenger: Messenger;
  admission: Admission;
  awaited: Awaited;
}

/** Hears the DMs of those whom the settings admit. */
export async function openListener(
  base: Base,
  { seen, messenger, admission, awaited }: ListenerParts,
): Promise<Listener> {
  const { people, settings, directory, clock, stopping, warn } = base;
  const replyToStranger = await strangerReplier(base, messenger);
  const senders = (): { first: string[]; anyone: boolean } => {
    const { peers = [], wot, stranger_reply } = settings().security ?? {};
    return {
      first: union(people.admins(), peers, awaited.senders()),
      anyone: wot === "chat" || Boolean(stranger_reply),
    };
  };
  const audience = (): string =>
    JSON.stringify([senders(), settings().security?.wot === "chat" && [...directory.follows()]]);
  let listeningTo: string | undefined;
  let cancelPrune = (): void => {};

  let inbox: Inbox | undefined;
  const open = (): Inbox =>
    openInbox(base, {
      senders,
      since: seen.floor,
      isKnown: seen.has,
      admits: (sender) => people.tierOf(sender) !== "stranger" || awaited.senders().includes(sender),
      onMessages: admission.fromRelays,
      onStranger({ live, createdAt, ...stranger }) {
        const isFresh = createdAt === undefined ? live : createdAt > seconds(clock) - DAY;
        if (isFresh && !directory.follows().has(stranger.from)) replyToStranger(stranger);
      },
    });

  function prune(): void {
    cancelPrune = clock.after(PRUNE_EVERY_MS, prune);
    // A relay that stays away must not make the journal grow for ever.
    const isOverdue =
      seen.floor() < seconds(clock) - 30 * DAY && base.transport.status().some(({ state }) => state === "connected");
    if (inbox?.isCaughtUp() || isOverdue) seen.prune(stopping).catch((error) => warn("journal", messageOf(error)));
  }

  return {
    start(patienceMs) {
      listeningTo = audience();
      cancelPrune = clock.after(FIRST_PRUNE_MS, prune);
      inbox = open();
      return inbox.listen(patienceMs);
    },
    refresh() {
      if (listeningTo === undefined || listeningTo === audience()) return;
      listeningTo = audience();
      void inbox?.listen(0);
    },
    stop() {
      listeningTo = undefined;
      cancelPrune();
      inbox?.stop();
    },
  };
}
