import { nameFor } from "@didactyl/skills";
import { DidactylError, onAbort } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { AskOptions, Outcome } from "../agent.ts";
import { checkAsk } from "../asking.ts";
import { STOPPED } from "../runs/schema.ts";
import { conversationFor, inRun } from "../threads/names.ts";
import type { Channel, OwnMessage } from "./channel.ts";

export const stoppedError = (): DidactylError => new DidactylError("stopped", "The agent was stopped. Make a new one.");

/** The channel of `agent.ask`, `command` and `call`. An answer resolves the caller's promise, and is sent nowhere. */
export interface ApiChannel extends Channel {
  /** A message with an `askId` is run once, however often it is submitted. */
  submit(message: Omit<OwnMessage, "id" | "sender">): Promise<Outcome>;
  ask(text: string, options?: AskOptions): Promise<Outcome>;
  stop(): void;
}

const idFor = (askId?: string): string => (askId === undefined ? bytesToHex(randomBytes(32)) : nameFor(`ask ${askId}`));

/** `outcomeSoFar` gives what has come of a message that was admitted, or undefined while a reply is still to come. */
export function createApiChannel(
  admin: () => string | undefined,
  outcomeSoFar: (id: string) => Outcome | undefined,
): ApiChannel {
  const callers = new Map<string, { resolve(outcome: Outcome): void; reject(error: unknown): void }>();
  const open = new Map<string, Promise<Outcome>>();
  let receive: ((messages: OwnMessage[]) => Promise<void>) | undefined;

  function submitAs(id: string, message: Parameters<ApiChannel["submit"]>[0]): Promise<Outcome> {
    async function admit(): Promise<void> {
      await receive?.([{ ...message, id, sender: admin() ?? "", isOwners: true }]);
      const earlier = message.askId !== undefined && outcomeSoFar(id);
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
  }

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
    submit: (message) => submitAs(idFor(message.askId), message),
    async ask(text, options = {}) {
      const { id: askId, thread, context, literal } = checkAsk(text, options);
      const { signal } = options;
      const id = idFor(askId);
      // As a message, the stop comes after the run is recorded, is tried again if it fails, and holds across a restart.
      const stop = (): Promise<Outcome> => submitAs(idFor(), { text: "/stop", isAside: true, stops: id });
      if (signal?.aborted) {
        // A message with this id may be under way from before.
        if (askId !== undefined) await stop();
        return { ...inRun({ id, conversation: conversationFor(thread) }), ...STOPPED, labels: [] };
      }
      const stopListening =
        signal && onAbort(signal, () => void stop().catch((error) => callers.get(id)?.reject(error)));
      return submitAs(id, { text, askId, thread, context, isLiteral: literal }).finally(stopListening);
    },
  };
}
