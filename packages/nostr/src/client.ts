import type { Curve, Signer } from "@didactyl/signer-interface";
import type { Transport } from "./transport.ts";

export interface DmClientOptions {
  signer: Signer;
  transport: Transport;
  curve?: Curve;
}

/** A whole message: the parts of a long one are joined. */
export interface ChatMessage {
  id: string;
  from: string;
  text: string;
  /** The id of the message that it answers. */
  replyTo?: string;
}

/** The other end of an agent's DMs, for a program that talks to one. */
export interface DmClient {
  /** Resolves once answers can be received. */
  start(): Promise<void>;
  stop(): Promise<void>;
  /** Resolves with the message's id once a relay has taken it, and rejects with the relays' reasons if none does. */
  send(to: string, text: string): Promise<string>;
  /** Sends, and resolves with the answer to that message. */
  ask(to: string, text: string, signal?: AbortSignal): Promise<ChatMessage>;
  /** Gets each new message, answers included, from those written to or passed to `listenTo`. */
  onMessage(listener: (message: ChatMessage) => void): () => void;
  listenTo(pubkey: string): void;
}
