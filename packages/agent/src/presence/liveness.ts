// Asks whether the active runtime is alive, and answers that question. Both are ephemeral events signed by the agent's
// own key, so relays store nothing and nobody else can forge one.
import { MAX_CLOCK_SKEW, type Network, tagValue } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { createListeners, seconds, within } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { PRESENCE } from "./claims.ts";

export const LIVENESS = 21078;
const QUESTIONS = 3;
/** Three of these are the ten seconds that a holder has. */
const REPLY_MS = 3300;
const MAX_REMEMBERED = 1000;

export interface Liveness {
  /** `unasked`: the relays did not take the questions, so the silence means nothing. */
  ask(claim: NostrEvent, signal: AbortSignal): Promise<"alive" | "silent" | "unasked">;
  /** Takes a live event of the kind `LIVENESS`. `claim` is the id of our own claim, if we are active. */
  hear(event: NostrEvent, claim: string | undefined): Promise<void>;
}

export function createLiveness({ signer, transport, clock, stopping }: Network): Liveness {
  const heard = createListeners<[NostrEvent]>();
  /** Anyone can send a question again, which must not make us write. */
  const known = new Set<string>();

  function remember(id: string): boolean {
    if (known.has(id)) return false;
    known.add(id);
    if (known.size > MAX_REMEMBERED) known.delete(known.values().next().value ?? "");
    return true;
  }

  function sign(type: "ask" | "alive", about: string, created_at: number): Promise<NostrEvent> {
    const tags = [
      ["d", PRESENCE.d],
      ["t", type],
      ["e", about],
    ];
    return signer.signEvent({ kind: LIVENESS, created_at, tags, content: bytesToHex(randomBytes(4)) }, stopping);
  }

  return {
    async ask(claim, signal) {
      const asked = new Set<string>();
      /** Some relays pass an ephemeral event on without saying OK. */
      const echoed = new Set<string>();
      let stopListening = (): void => {};
      const reply = new Promise<true>((resolve) => {
        stopListening = heard.add((event) => {
          if (asked.has(event.id)) echoed.add(event.id);
          else if (tagValue(event, "t") === "alive" && asked.has(tagValue(event, "e") ?? "")) resolve(true);
        });
      });
      try {
        while (asked.size < QUESTIONS) {
          const question = await sign("ask", claim.id, seconds(clock));
          asked.add(question.id);
          remember(question.id);
          const connected = transport.status().flatMap(({ url, state }) => (state === "connected" ? url : []));
          const sending = connected.map((relay) =>
            transport.publish(question, { relays: [relay], priority: "urgent", signal }),
          );
          const reports = await Promise.race([reply, Promise.all(sending)]);
          if (reports === true || (await within(clock, REPLY_MS, reply))) return "alive";
          // The holder may hear only the relay that is too busy for us just now.
          const isBusy = reports.some(({ failed }) => failed.some(({ temporary }) => temporary));
          const isTaken = reports.some(({ answered }) => answered.length > 0) && !isBusy;
          const isPassedOn = echoed.has(question.id) && reports.every(({ answered }) => answered.length === 0);
          if (signal.aborted || !(isTaken || isPassedOn)) return "unasked";
        }
        return "silent";
      } finally {
        stopListening();
      }
    },
    async hear(event, claim) {
      heard.emit(event);
      const isCurrent = tagValue(event, "e") === claim || Math.abs(event.created_at - seconds(clock)) < MAX_CLOCK_SKEW;
      if (!claim || tagValue(event, "t") !== "ask" || !isCurrent || !remember(event.id)) return;
      // Dated as the question, which the relay has just taken, in case our own clock is wrong.
      await transport.publish(await sign("alive", event.id, event.created_at), { priority: "immediate" });
    },
  };
}
