import { messageOf, systemClock } from "@didactyl/util";
import { fakeClock } from "../clock.ts";
import { connectionRules } from "./connections.ts";
import { requestRules } from "./requests.ts";
import { createStage, type MakeTransport } from "./stage.ts";
import { subscriptionRules } from "./subscriptions.ts";

const RULES = { ...requestRules, ...subscriptionRules, ...connectionRules };

/** The name of one rule of the `Transport` contract. */
export type TransportRule = keyof typeof RULES;

export interface CheckOptions {
  /**
   * For a transport that uses the global timers and not only the `clock` that it is given: lets this much time pass.
   * Pass your test framework's way to advance fake timers, or a real sleep.
   */
  advance?(ms: number): Promise<unknown>;
  /** Rules that the transport is known not to keep. */
  skip?: TransportRule[];
}

/**
 * Checks a transport against the contract, on relays in memory that fail in many ways. `make` is called for each
 * transport that is needed. Resolves with the rules that were checked, or rejects with an `AggregateError` that names
 * each broken one and says what happened.
 *
 * @example
 * await checkTransport(({ urls, WebSocket, clock }) => relayPool(urls, { WebSocket, clock }));
 */
export async function checkTransport(
  make: MakeTransport,
  { advance, skip }: CheckOptions = {},
): Promise<TransportRule[]> {
  const names = (Object.keys(RULES) as TransportRule[]).filter((name) => !skip?.includes(name));
  const broken: Error[] = [];
  for (const name of names) {
    const clock = fakeClock();
    const stage = advance ? createStage(make, systemClock, advance) : createStage(make, clock, clock.advance);
    const { says, check } = RULES[name];
    await check(stage)
      .finally(stage.close)
      .catch((cause) => broken.push(new Error(`${name}: ${says}.\n  Seen: ${messageOf(cause)}`, { cause })));
  }
  if (broken.length === 0) return names;
  const list = broken.map(({ message }) => `\n- ${message}`).join("");
  throw new AggregateError(broken, `The transport breaks ${broken.length} of ${names.length} rules:${list}`);
}
