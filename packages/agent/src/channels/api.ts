import { nameFor } from "@didactyl/skills";
import { DidactylError } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { Outcome } from "../agent.ts";
import type { Channel, OwnMessage } from "./channel.ts";

export const stoppedError = (): DidactylError => new DidactylError("stopped", "The agent was stopped. Make a new one.");

/** The channel of `agent.ask`, `command` and `call`. An answer resolves the caller's promise, and is sent nowhere. */
export interface ApiChannel extends Channel {
  /** A message with a `callersId` is run once, however often it is submitted. */
  submit(message: Omit<OwnMessage, "id"> & { callersId?: string }): Promise<Outcome>;
  stop(): void;
}

/** `outcomeSoFar` gives what has come of a message that was admitted, or undefined while a reply is still to come. */
export function createApiChannel(outcomeSoFar: (id: string) => Outcome | undefined): ApiChannel {
  const callers = new Map<string, { resolve(outcome: Outcome): void; reject(error: unknown): void }>();
  const open = new Map<string, Promise<Outcome>>();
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
    submit({ callersId, ...message }) {
      const mayRepeat = callersId !== undefined;
      const id = mayRepeat ? nameFor(`ask ${callersId}`) : bytesToHex(randomBytes(32));
      async function admit(): Promise<void> {
        await receive?.([{ ...message, id, askId: callersId }]);
        const earlier = mayRepeat && outcomeSoFar(id);
        if (earlier) callers.get(id)?.resolve(earlier);
      }
      const outcome =
        open.get(id) ??
        new Promise<Outcome>((resolve, reject) => {
          callers.set(id, { resolve, reject });
          admit().catch(reject);
        }).finally(() => callers.delete(id) && open.delete(id));
      open.set(id, outcome);
      return outcome;
    },
  };
}
