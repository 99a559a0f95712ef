import type { Curve, NostrEvent, Signer } from "@didactyl/signer-interface";
import type { WebSocketClass } from "@didactyl/util";

/** A NIP-01 filter, with NIP-50's `search`. */
export interface Filter {
  ids?: string[];
  kinds?: number[];
  authors?: string[];
  since?: number;
  until?: number;
  limit?: number;
  search?: string;
  [tag: `#${string}`]: string[] | undefined;
}

export interface Failure {
  relay: string;
  reason: string;
  /** Worth trying again soon. */
  temporary: boolean;
  /** The relay gave no answer to a request that may have reached it. It may have stored the event. */
  unanswered?: boolean;
}

/** A relay has answered a publish only if it said OK, and a query only if it sent EOSE. */
export interface Report {
  answered: string[];
  failed: Failure[];
}

export interface RequestOptions {
  /** In place of the transport's own relays. */
  relays?: string[];
  signal?: AbortSignal;
}

/**
 * The order in which a relay's queue is sent. `immediate` does not queue at all, `urgent` is for the few small events
 * that other work waits on, and `background` goes only when it leaves room for an answer.
 */
export type Priority = "immediate" | "urgent" | "answer" | "normal" | "background";

export interface PublishOptions extends RequestOptions {
  /** `normal` unless given. */
  priority?: Priority;
  /** Within a priority, lower numbers go first. Events without one go last, as they came. */
  order?: number;
  /** Two waiting events of the same group are sent together, so that a crash can hardly part them. */
  group?: string;
  /**
   * Makes the event wait out a relay's write limit for as long as that takes, and hears whenever it has to. Without
   * this, a publish ends at the first refusal, or after 15 seconds.
   */
  onDelay?(reason: string): void;
  /** Called when its turn has come, and holds up the queue meanwhile. A reason keeps it from being sent. */
  beforeSending?(): Promise<string | undefined>;
}

/** What has been learned of one relay's write limit. */
export interface LearnedPace {
  step: number;
  /** When this was saved, in milliseconds since 1970, and how many writes were left then. */
  at: number;
  tokens: number;
  /** For how long we had been running since the last change, and how long writes were to pause from that change. */
  keptMs: number;
  pauseMs: number;
  /** The relay's words, if the pause is for a ban. */
  ban?: string;
  /** Another runtime of our key writes to this relay too. */
  isShared?: boolean;
}

export interface QueryOptions extends RequestOptions {
  /** Page past the relays' caps until nothing older is left, or each filter's `limit` is reached. */
  page?: boolean;
  /** Wait for every relay until the deadline. Otherwise, once one has answered, the others get one more second. */
  patient?: boolean;
  /** A relay that sends something too large to read has failed. For when a missing event would be taken for none. */
  strict?: boolean;
  /** 6 seconds unless given, or 2 minutes with `page`. */
  deadlineMs?: number;
}

/** Gets stored events through all their pages and then live ones, and does so again after every outage. */
export interface Subscription {
  /** Asked again on each reconnect. */
  filter(relay: string): Filter;
  /** Asked after `filter`. Leaves out stored events that are older, but no live one, whatever its date. */
  storedSince?(relay: string): number | undefined;
  /** In addition to the transport's own relays. */
  alsoOn?: string[];
  /** Asks only the relays in `alsoOn`. */
  skipsOwn?: boolean;
  /** Answers a relay's challenge (NIP-42) unasked, as for one that shows more to its members and does not say so. */
  signsIn?: boolean;
  /** Asks for no stored events, so what comes during an outage is missed. */
  liveOnly?: boolean;
  /** After a reconnect, asks only for the dates at which the relay had no event before. The rest follow hours later. */
  resumes?: boolean;
  /** False drops an event before its signature is checked. The id is known to be its hash. */
  wants?(event: NostrEvent, relay: string): boolean | Promise<boolean>;
  /** Gets verified events that match. That relay's next event is held back until the returned promise resolves. */
  onEvent(event: NostrEvent, source: { relay: string; live: boolean }): void | Promise<void>;
  /** All stored events were handled. `whole` is false if the relay holds more than can be paged out of it. */
  onCaughtUp?(relay: string, whole: boolean): void;
  /** The relay is away or refused, so events may be missed until the next `onCaughtUp`. */
  onInterrupted?(relay: string): void;
  /** Follows `onInterrupted` if asking again soon is no use, with the relay's own words. */
  onRefused?(relay: string, reason: string): void;
}

export interface RelayStatus {
  url: string;
  state: "connecting" | "connected" | "down";
  /** The last thing that went wrong. */
  reason?: string;
  /** Set, to the relay's own explanation, if it refuses to hand over our DMs even after a sign-in. */
  withholdsDms?: string;
}

/** What a transport is given when it is opened. */
export interface Session {
  /** Answers NIP-42 challenges. */
  signer: Signer;
  /** Our key in hex, by which the writes of its other runtimes are told. */
  pubkey?: string;
  curve?: Curve;
  /** Whether the owner named this relay. Others may not be at a private address. */
  trusts?(relay: string): boolean;
  onStatus?(status: RelayStatus): void;
  /** Keeps each relay's write limit across restarts. */
  paces?: { get(relay: string): LearnedPace | undefined; set(relay: string, pace: LearnedPace): void };
}

/** Publishes and fetches events. Its methods report failure for each relay and do not reject. */
export interface Transport {
  /** The class of its sockets, for connections that must not sign in as our key, such as those to `admin.bunker`. */
  WebSocket?: WebSocketClass;
  open(session: Session): void;
  close(): void;
  /** The state of each of its own relays: those that it keeps connected and uses unless a request names others. */
  status(): RelayStatus[];
  setRelays(urls: string[]): void;
  /** Tries again on the relays that refused to sign us in, as after the clock was corrected. */
  retrySignIns?(): void;
  publish(event: NostrEvent, options?: PublishOptions): Promise<Report>;
  /**
   * Events are verified, match a filter, and come newest first. With `page`, `isCrowded` says that a relay holds more
   * events of one second than it hands out.
   */
  query(filters: Filter[], options?: QueryOptions): Promise<Report & { events: NostrEvent[]; isCrowded?: boolean }>;
  /** Returns a function that ends the subscription. */
  subscribe(subscription: Subscription): () => void;
}
