import { DidactylError } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { Outcome } from "../agent.ts";
import type { Channel, OwnMessage } from "./channel.ts";

export const stoppedError = (): DidactylError => new DidactylError("stopped", "The agent was stopped. Make a new one.");

/** The channel of `agent.ask`, `command` and `call`. An answer resolves the caller's promise, and is sent nowhere. */
export interface ApiChannel extends Channel {
  submit(message: Omit<OwnMessage, "id">): Promise<Outcome>;
  stop(): void;
}

export function createApiChannel(): ApiChannel {
  const callers = new Map<string, { resolve(outcome: Outcome): void; reject(error: unknown): void }>();
  let receive: ((messages: OwnMessage[]) => Promise<void>) | undefined;
  return {
    name: "api",
    local: true,
    start(given) {
      receive = given;
    },
    stop() {
      for (const { reject } of callers.values()) reject(stoppedError());
    },
    reply: ({ id }, outcome) => ({ send: () => callers.get(id)?.resolve(outcome) }),
    submit(message) {
      const id = bytesToHex(randomBytes(32));
      return new Promise<Outcome>((resolve, reject) => {
        callers.set(id, { resolve, reject });
        receive?.([{ ...message, id }]).catch(reject);
      }).finally(() => callers.delete(id));
    },
  };
}
