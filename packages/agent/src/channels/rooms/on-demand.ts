// The channels of rooms and groups, as the rest of the agent sees them. An agent that is in none loads no more than this.
import type { DirectMessage, Network, Records, Store } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { messageOf } from "@didactyl/util";
import type { GroupStatus } from "../../agent.ts";
import type { Seen } from "../../intake/seen.ts";
import { lazily } from "../../lazily.ts";
import type { Notices } from "../../runs/notices.ts";
import type { Uses } from "../../services.ts";
import type { SettingsStore } from "../../settings/store.ts";
import type { Channel, OwnMessage } from "../channel.ts";
import { isInRoom } from "../dm-reading.ts";
import { GROUP, MEMBERSHIPS, ROOM } from "./names.ts";
import type { Rooms } from "./rooms.ts";

export type Rumor = Omit<NostrEvent, "sig">;
export type Receive = (messages: OwnMessage[]) => Promise<void>;

/** What a runtime that stands by is told of the groups' messages. */
export interface Observer {
  onRequest(id: string): void;
  onAnswer(ids: string[]): void;
  /** Messages may have been missed. */
  onGap(): void;
}

export interface RoomsParts extends Uses<"people"> {
  network: Network;
  store: Store;
  records: Records;
  settingsStore: SettingsStore;
  seen: Seen;
}

/** The parts that are made after this one. */
export interface LaterParts extends Pick<Notices, "notify"> {
  /** There are further people whose gift wraps are to be opened. */
  onNewRoom(): void;
  /** The DM channel's, since answers in a room are among the agent's own copies. */
  answeredSince: NonNullable<Channel["answeredSince"]>;
}

/** Who takes messages just now: each channel's `receive` while this runtime is active, or else an observer. */
export interface Listeners {
  [ROOM]?: Receive;
  [GROUP]?: Receive;
  observer?: Observer;
}

export interface RoomsOnDemand {
  channels: Channel[];
  /** Call it once, before the channels start. */
  connect(later: LaterParts): Promise<void>;
  load(): Promise<Rooms>;
  /** Call it after a change to the settings. */
  refresh(): void;
  /** Takes DMs that were said in rooms, oldest first. Those in `ignored` get no answer. If it rejects, pass them again. */
  hear(dms: DirectMessage[], ignored?: Set<string>): Promise<void>;
  /** Takes our own copy of a DM, which another runtime may have said in a room. */
  hearOwn(rumor: Rumor): Promise<void>;
  hasMember(pubkey: string): boolean;
  /** How many NIP-17 rooms have been added since the start. */
  added(): number;
  /** False for what is said in a room and not to us. */
  mayBeForUs(message: Rumor): Promise<boolean>;
  /** Returns a function that ends it. */
  observe(observer: Observer): () => void;
  status(): GroupStatus[] | undefined;
}

export function createRoomsOnDemand(parts: RoomsParts): RoomsOnDemand {
  const { pubkey, storage, warn } = parts.network;
  const listeners: Listeners = {};
  let later: LaterParts | undefined;
  let loaded: Rooms | undefined;
  const load = lazily(async () => {
    if (!later) throw new Error("The agent is still starting.");
    loaded = await (await import("./rooms.ts")).openRooms({ ...parts, ...later }, listeners);
    return loaded;
  });
  const groups = (): { relay: string; id: string }[] => parts.settingsStore.current().groups ?? [];
  const isInRoomWithOthers = ({ kind, pubkey: from, tags }: Rumor): boolean =>
    isInRoom({ protocol: kind === 4 ? "nip04" : "nip17", from, tags }, pubkey);

  async function sync(): Promise<void> {
    if (loaded || groups().length > 0) await (loaded ?? (await load())).groups.sync();
  }
  const refresh = (): void => void sync().catch((error) => warn("channel", `${GROUP}: ${messageOf(error)}`));

  function channel(name: typeof ROOM | typeof GROUP): Channel {
    const open = async (): Promise<Rooms["groups" | "rooms"]> => (await load())[name === ROOM ? "rooms" : "groups"];
    return {
      name,
      start(receive) {
        listeners[name] = receive;
        return name === GROUP ? sync() : undefined;
      },
      stop() {
        listeners[name] = undefined;
        refresh();
      },
      reply: async (to, outcome) => (await open()).reply(to, outcome),
      answeredSince: async (...search) => (await open()).answeredSince(...search),
    };
  }

  return {
    channels: [channel(ROOM), channel(GROUP)],
    async connect(given) {
      later = given;
      if ((await storage.list(MEMBERSHIPS, { limit: 1 })).length > 0) await load();
    },
    load,
    refresh,
    hear: async (dms, ignored) => (dms.length > 0 ? (await load()).rooms.hear(dms, ignored) : undefined),
    hearOwn: async (rumor) => (isInRoomWithOthers(rumor) ? (await load()).rooms.hearOwn(rumor) : undefined),
    hasMember: (key) => loaded?.rooms.hasMember(key) ?? false,
    added: () => loaded?.rooms.added() ?? 0,
    mayBeForUs: async (message) =>
      !isInRoomWithOthers(message) ||
      load().then(
        ({ rooms }) => rooms.mayBeForUs(message),
        () => true,
      ),
    observe(observer) {
      listeners.observer = observer;
      refresh();
      return () => {
        listeners.observer = undefined;
        refresh();
      };
    },
    status: () =>
      groups().length > 0
        ? groups().map((group) => ({ ...group, listening: false, ...loaded?.groups.stateOf(group) }))
        : undefined,
  };
}
