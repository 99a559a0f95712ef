// A key may run in several places at once, but only one runtime may take DMs and fire triggers. Relays offer no lock,
// so the runtimes share a lease, in the replaceable record `didactyl/presence`.
//
// - The active runtime renews the record every 25 s, and marks it released when it stops.
// - Another takes over at once after a release, and otherwise after 70 s without a renewal.
// - The holder starts nothing once 60 s have passed without a relay confirming its lease, so it stops before that.
// - Two claims at once are settled as NIP-01 settles any two versions. A claimant waits briefly to see who won.
import { identifierOf, isSignerAway, type Network, RECORD, type Records, type Store } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import {
  abortable,
  backoff,
  codeOf,
  createListeners,
  keyedQueue,
  messageOf,
  parseJson,
  pause,
  timerSlot,
} from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import type { AgentOptions, AgentStatus } from "../agent.ts";
import type { Uses } from "../services.ts";
import { lookUpPresence, PRESENCE } from "./lookup.ts";

const RENEW_MS = 25_000;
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

export type RoleStatus = Pick<AgentStatus, "role" | "activeElsewhere">;

export interface Presence {
  /** No other runtime is reckoned with: the options say so, or the signer cannot encrypt the record. */
  isSole: boolean;
  status(): RoleStatus;
  /** Active, and a relay has lately confirmed that no other runtime has taken over. */
  holds(): boolean;
  /** Resolves once `holds` is true. */
  untilHeld(signal: AbortSignal): Promise<void>;
  /** Looks at the record now, and from then on. Never rejects. */
  start(hooks: PresenceHooks): Promise<void>;
  /** Looks at it again, unless a relay has lately answered. */
  checkIfStale(): void;
  takeOver(): Promise<void>;
  release(): Promise<void>;
}

export interface PresenceHooks {
  /** `othersUntil` is when another runtime was last known to be active, if one was since this one. */
  onActive(othersUntil: number | undefined): Promise<void>;
  onInactive(): void;
  /** The lease has been claimed or renewed. */
  onConfirmed(): void;
}

export async function openPresence(
  { network, store, records, emit }: Uses<"emit"> & { network: Network; store: Store; records: Records },
  options: Pick<AgentOptions, "role" | "runtimeName">,
): Promise<Presence> {
  const { signer, storage, clock, stopping, warn } = network;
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
  const confirmed = createListeners();
  const timer = timerSlot(clock);
  let hooks: PresenceHooks | undefined;
  let status: RoleStatus = { role: options.role === "viewer" ? "viewer" : "standby" };
  let last: { id: string | undefined; heardAt: number } | undefined;
  let confirmedAt = Number.NEGATIVE_INFINITY;
  let failures = 0;
  let ended = false;

  const isFresh = (): boolean => Math.abs(clock.now() - confirmedAt) < LEASE_MS;
  const holds = (): boolean => status.role === "active" && (isSole || isFresh());

  function become(next: RoleStatus): void {
    const [before, changed] = [status, JSON.stringify(next) !== JSON.stringify(status)];
    status = next;
    if (before.role === "active" && next.role !== "active") hooks?.onInactive();
    if (!changed) return;
    emit("role", { ...next });
    emit("change", { what: "role" });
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

  /** Stands by, renews or claims. `force` claims whoever holds the lease. Gives the time until the next look. */
  async function decide(force: boolean): Promise<number> {
    const event = await lookUpPresence(network, store);
    const holder = await holderIn(event);
    const isFirstLook = !last;
    // A renewal that we saw arrive is dated by our own clock, since the holder's may be wrong.
    if (!last || last.id !== event?.id) {
      last = {
        id: event?.id,
        heardAt: isFirstLook || !isFresh() ? Math.min(clock.now(), holder?.at ?? 0) : clock.now(),
      };
    }
    const isMine = !holder || holder.instance === me.instance || (isFirstLook && holder.runtime === me.runtime);
    const liveForMs = isMine || holder.released ? 0 : last.heardAt + SILENCE_MS - clock.now();
    if (ended) return 0;
    if (!force && (liveForMs > 0 || status.role === "viewer")) {
      become({
        role: status.role === "viewer" ? "viewer" : "standby",
        activeElsewhere: liveForMs > 0 ? holder?.name : undefined,
      });
      confirmedAt = clock.now();
      return liveForMs > 0 ? Math.min(liveForMs + Math.random() * 2000, RENEW_MS) : RENEW_MS;
    }
    if (!isMine) become({ role: "standby" });
    await write(event).catch((error) => {
      // A record dated far ahead cannot be replaced, and must not silence the agent for that long.
      if (codeOf(error) !== "clock_ahead") throw error;
    });
    if (!isMine && !isFirstLook) await pause(clock, SETTLE_MS, stopping);
    const winner = store.peek(PRESENCE);
    if (ended || (winner?.id !== event?.id && (await holderIn(winner))?.instance !== me.instance)) return 0;
    confirmedAt = clock.now();
    await activate(isMine ? undefined : Math.min(holder.at, clock.now()));
    return RENEW_MS;
  }

  async function activate(othersUntil: number | undefined): Promise<void> {
    if (status.role !== "active") {
      become({ role: "active" });
      await hooks?.onActive(othersUntil);
    }
    confirmed.emit();
    hooks?.onConfirmed();
  }

  const round = (force: boolean): Promise<void> =>
    queue.run("", async () => {
      timer.clear();
      if (ended) return;
      if (isSole) return force || status.role !== "viewer" ? activate(undefined) : undefined;
      let waitMs = 0;
      try {
        waitMs = await decide(force);
        failures = 0;
      } catch (error) {
        waitMs = backoff(failures++, RENEW_MS / 2);
        throw error;
      } finally {
        if (!ended) timer.set(waitMs, check);
      }
    });

  const check = (): Promise<void> =>
    round(false).catch((error) => {
      const isExpected = codeOf(error) === "no_relay";
      if (failures === 1 && !isExpected && !ended) warn("presence", messageOf(error));
    });

  store.onChange((event) => {
    if (isSole || !last || event.kind !== RECORD || identifierOf(event) !== PRESENCE.d) return;
    void holderIn(event).then((holder) => (holder?.instance === me.instance ? undefined : check()), check);
  });

  return {
    holds,
    isSole,
    status: () => status,
    start(given) {
      hooks = given;
      return check();
    },
    checkIfStale: () => void (isSole || !hooks || isFresh() || check()),
    takeOver: () => round(true),
    async untilHeld(signal) {
      if (holds()) return;
      let stopListening = (): void => {};
      const next = new Promise<void>((resolve) => {
        stopListening = confirmed.add(resolve);
      });
      await abortable(next, signal).finally(stopListening);
    },
    async release() {
      ended = true;
      timer.clear();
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
