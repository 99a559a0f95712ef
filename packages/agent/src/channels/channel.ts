import type { Parcel } from "@didactyl/nostr";
import type { Changes } from "@didactyl/util";
import type { MessageContext, Outcome } from "../agent.ts";
import type { Quote } from "./quotes.ts";

/** A message that a channel has heard. */
export interface IncomingMessage {
  /** Unique in its channel. A message that is handed over again under the same id is run once. */
  id: string;
  /** A public key in hex, which the channel has authenticated. The run's authority comes from who this is. */
  sender: string;
  text: string;
  /**
   * Who will read the answer: by default only the `sender`. In front of `others`, even the admin is answered as a
   * contact is, with nothing private and no commands.
   */
  audience?: "sender" | "others";
  /** Names a thread within the channel. By default the message joins the sender's own thread. */
  conversation?: string;
  /** In seconds. By default now. */
  createdAt?: number;
  /** How or where it came, for `reply` and the `message` event. By default the channel's name. */
  via?: string;
  /** It was found among stored messages, and did not arrive just now. */
  isBacklog?: boolean;
  /** It says that a program sent it in answer to another, so answering it could start an endless exchange. */
  isAutomatic?: boolean;
  /** How many agents the request has passed through. */
  hops?: number;
  /** The tags of a NIP-17 file message, whose text is the file's URL, or of a DM that has `imeta` tags. */
  file?: string[][];
  /** When the sender wants it gone, in seconds. It is not run after that, and its answer should expire with it. */
  expiresAt?: number;
}

/** What only the agent's own channels may say of a message. From any other, these fields are ignored. */
export interface OwnMessage extends IncomingMessage {
  /** Rows of local storage to write when the message is recorded, whether or not it is run. */
  changes?: Changes;
  /** It counts as the admin's, also while no admin is set. */
  isOwners?: boolean;
  /** The id that the caller of `ask` gave it. Such a message may come again. */
  askId?: string;
  /** Its sender waits for an answer to it alone, so it neither steers a run nor is steered. */
  isAsk?: boolean;
  /** It runs beside the admin's conversation, so it withdraws no open question. */
  isAside?: boolean;
  toolCall?: { name: string; arguments: string };
  room?: MessageRef["room"];
  /** What it replies to. */
  quote?: Quote;
  /** It is answered with this, and not read. */
  refusal?: string;
  /** Called if `audience.admit` refuses its sender. */
  onRefused?(): void;
  /** The name of one of the admin's threads. */
  thread?: string;
  context?: MessageContext;
  /** A leading slash is part of its text. */
  isLiteral?: boolean;
  /** For a `/stop` that is to end one run alone: the id of the message that this run is to answer. */
  stops?: string;
}

/** What is kept of a message until it has been answered. */
export interface MessageRef {
  channel: string;
  id: string;
  /** Its sender. */
  from: string;
  via: string;
  createdAt: number;
  expiresAt?: number;
  /** How many seconds its date was behind our clock when it arrived. Unknown if it was found among stored messages. */
  lag?: number;
  /** Its sender waits for an answer to it alone. */
  isAsk?: boolean;
  /** Set if it was said in a room or a group: everyone but us in a NIP-17 room, and the id that it replies to. */
  room?: { members?: string[]; parent?: string };
}

/** An answer that is ready to go. All of it is recorded in the one write that ends the run or stores its question. */
export interface Delivery {
  /** Signed events, which the outbox retries until a relay takes them, also across restarts. */
  parcels?: Parcel[];
  changes?: Changes;
  /** Called after that write, so at most once. A crash between the two loses whatever only this would have sent. */
  send?(): unknown;
}

/** A way of talking to the agent. It listens, replies, and may know what has been answered. */
export interface Channel {
  /** Stored with each unfinished run, so it must not change. */
  name: string;
  /**
   * Its messages come from this process, and no other runtime of the key hears them. It is open in any
   * role. Any other channel is started when this runtime becomes the active one, and stopped when it stands by.
   */
  local?: boolean;
  /** `receive` takes messages, oldest first, and resolves once they are recorded. If it rejects, pass them again. */
  start(receive: (messages: IncomingMessage[]) => Promise<void>): void | Promise<void>;
  stop?(): void;
  /** Rows to write with a message that is to be run. */
  onAdmit?(message: MessageRef, text: string): Changes;
  /**
   * Prepares an answer or an approval question, and sends nothing yet. If it rejects it is called again later.
   * `alsoAnswers` has the ids of the same sender's other messages that this settles, as `/stop` and a steered run do.
   */
  reply(to: MessageRef, outcome: Outcome, alsoAnswers: string[]): Delivery | Promise<Delivery>;
  /** The ids of the messages that any runtime of the key has answered since this time, in seconds. Asked after a take-over. */
  answeredSince?(via: string, since: number, afterAnother?: boolean): Promise<string[]>;
}
