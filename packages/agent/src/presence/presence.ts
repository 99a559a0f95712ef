import { identifierOf, isSignerAway, RECORD, type Records, type Store } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { abortable, backoff, DidactylError, keyedQueue, messageOf, parseJson, pause } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import type { AgentOptions, AgentStatus } from "../agent.ts";
import type { Base } from "../base.ts";
import { lookUpPresence, PRESENCE } from "./look.ts";

const RENEW_MS = 25_000;
/** Shorter than the silence that another runtime waits for, so the old one stops before the new one starts. */
const LEASE_MS = 60_000;
const SILENCE_MS = 70_000;
/** After a claim, time for a rival's claim and the last holder's answers to arrive. */
const SETTLE_MS = 1500;

const recordSchema = z.object({
  version: z.int(),
  /** One home or browser. */
  runtime: z.string(),
  /** One start of it. */
  instance: z.string(),
  name: z.string(),
  at: z.number(),
  released: z.boolean().optional(),
});
type Holder = z.output<typeof recordSchema>;

export type Standing = Pick<AgentStatus, "role" | "activeElsewhere">;

/** Decides, with the key's other runtimes, whether this one takes DMs and fires triggers. */
export interface Presence {
  standing(): Standing;
  /** Active, and a relay has lately confirmed that no other runtime has taken over. */
  holds(): boolean;
  held(signal: AbortSignal): Promise<void>;
  /** Looks at the record now. Never rejects. */
  check(): Promise<void>;
  /** The same, unless a relay has lately answered. */
  hurry(): void;
  takeOver(): Promise<void>;
  release(): Promise<void>;
}

export interface PresenceHooks {
  /** `othersUntil` is when another runtime was last known to be active, if one was since this one. */
  onActive(othersUntil: number | undefined): Promise<void>;
  onInactive(): void;
  onHold(): void;
}

export async function openPresence(
  base: Base,
  { store, records }: { store: Store; records: Records },
  options: Pick<AgentOptions, "role" | "runtimeName">,
  hooks: PresenceHooks,
): Promise<Presence> {
  const { signer, storage, clock, stopping, emit, warn } = base;
  const newId = (): string => bytesToHex(randomBytes(8));
  const me = {
    version: 1,
    runtime: (await storage.get("meta/runtime")) ?? newId(),
    instance: newId(),
    name: options.runtimeName ?? "program",
  };
  await storage.write({ "meta/runtime": me.runtime });
  const isSole = options.role === "sole" || !signer.nip44;
  const queue = keyedQueue();
  const waiters = new Set<() => void>();
  let standing: Standing = { role: options.role === "viewer" ? "viewer" : "standby" };
  let last: { id: string | undefined; heardAt: number } | undefined;
  let confirmedAt = Number.NEGATIVE_INFINITY;
  let failures = 0;
  let ended = false;
  let cancelTimer = (): void => {};

  const isFresh = (): boolean => Math.abs(clock.now() - confirmedAt) < LEASE_MS;
  const holds = (): boolean => standing.role === "active" && (isSole || isFresh());

  function become(next: Standing): void {
    const [before, changed] = [standing, JSON.stringify(next) !== JSON.stringify(standing)];
    standing = next;
    if (before.role === "active" && next.role !== "active") hooks.onInactive();
    if (changed) emit("change", { what: "role" });
  }

  const holderIn = async (event: NostrEvent | undefined): Promise<Holder | undefined> =>
    event && recordSchema.safeParse(parseJson(await records.decrypt(event).catch(unlessAway))).data;

  async function write(seen: NostrEvent | undefined, released?: true): Promise<void> {
    const content = await records.encrypt(JSON.stringify({ ...me, at: clock.now(), released }));
    const options = { fresh: seen?.id === store.peek(PRESENCE)?.id, anyRelay: true, background: true };
    await store.edit(
      PRESENCE,
      (current) => (current && seen?.id !== current.id ? undefined : { tags: [], content }),
      options,
    );
  }

  /** Gives the time until the next look. */
  async function decide(force: boolean): Promise<number> {
    const event = await lookUpPresence(base, store);
    const holder = await holderIn(event);
    const isFirstLook = !last;
    // By our own clock where we saw it arrive, since the holder's may be wrong.
    if (!last || last.id !== event?.id) {
      last = {
        id: event?.id,
        heardAt: isFirstLook || !isFresh() ? Math.min(clock.now(), holder?.at ?? 0) : clock.now(),
      };
    }
    const isMine = !holder || holder.instance === me.instance || (isFirstLook && holder.runtime === me.runtime);
    const liveForMs = isMine || holder.released ? 0 : last.heardAt + SILENCE_MS - clock.now();
    if (ended) return 0;
    if (!force && (liveForMs > 0 || standing.role === "viewer")) {
      become({
        role: standing.role === "viewer" ? "viewer" : "standby",
        activeElsewhere: liveForMs > 0 ? holder?.name : undefined,
      });
      confirmedAt = clock.now();
      return liveForMs > 0 ? Math.min(liveForMs + Math.random() * 2000, RENEW_MS) : RENEW_MS;
    }
    if (!isMine) become({ role: "standby" });
    await write(event).catch((error) => {
      // A record dated far ahead cannot be replaced, and must not silence the agent for that long.
      if (!(error instanceof DidactylError && error.code === "clock_ahead")) throw error;
    });
    if (!isMine && !isFirstLook) await pause(clock, SETTLE_MS, stopping);
    const winner = store.peek(PRESENCE);
    if (ended || (winner?.id !== event?.id && (await holderIn(winner))?.instance !== me.instance)) return 0;
    confirmedAt = clock.now();
    await activate(isMine ? undefined : Math.min(holder.at, clock.now()));
    return RENEW_MS;
  }

  async function activate(othersUntil: number | undefined): Promise<void> {
    if (standing.role !== "active") {
      become({ role: "active" });
      await hooks.onActive(othersUntil);
    }
    for (const resolve of waiters) resolve();
    hooks.onHold();
  }

  const round = (force: boolean): Promise<void> =>
    queue.run("", async () => {
      cancelTimer();
      if (ended) return;
      if (isSole) return force || standing.role !== "viewer" ? activate(undefined) : undefined;
      let waitMs = 0;
      try {
        waitMs = await decide(force);
        failures = 0;
      } catch (error) {
        waitMs = backoff(failures++, RENEW_MS / 2);
        throw error;
      } finally {
        if (!ended) cancelTimer = clock.after(waitMs, check);
      }
    });

  const check = (): Promise<void> =>
    round(false).catch((error) => {
      const isExpected = error instanceof DidactylError && error.code === "no_relay";
      if (failures === 1 && !isExpected && !ended) warn("presence", messageOf(error));
    });

  store.onChange((event) => {
    if (isSole || !last || event.kind !== RECORD || identifierOf(event) !== PRESENCE.d) return;
    void holderIn(event).then((holder) => (holder?.instance === me.instance ? undefined : check()), check);
  });

  return {
    holds,
    check,
    standing: () => standing,
    hurry: () => void (isSole || isFresh() || check()),
    takeOver: () => round(true),
    async held(signal) {
      if (holds()) return;
      let waiter = (): void => {};
      const confirmed = new Promise<void>((resolve) => {
        waiter = resolve;
      });
      waiters.add(waiter);
      await abortable(confirmed, signal).finally(() => waiters.delete(waiter));
    },
    async release() {
      ended = true;
      cancelTimer();
      const event = store.peek(PRESENCE);
      // Without the lease, another runtime's record may be on the relays, and ours would replace it.
      if (!isSole && isFresh() && (await holderIn(event))?.instance === me.instance) await write(event, true);
    },
  };
}

/** A record that cannot be read names no holder. */
function unlessAway(error: unknown): string {
  if (isSignerAway(error)) throw error;
  return "";
}
