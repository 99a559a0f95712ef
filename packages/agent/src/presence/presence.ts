// A key may run in several places at once, but only one runtime may take DMs and fire triggers. Relays offer no lock
// and allow few writes, so the runtimes agree by one replaceable record (claims.ts), and write nothing while idle.
//
// - A runtime stores its claim when it becomes active, and marks it released when it stops.
// - Another takes over at once after a release. Otherwise it asks whether the holder lives (liveness.ts), at its start
//   and when work has been left waiting (standby.ts), and takes over after three unanswered questions.
// - A runtime hands back by a release, and claims again if no other has done so within 15 s.
// - Before an answer or an effect, the holder reads the record again, unless it has just done so.
// - Two claims at once are settled as NIP-01 settles any two versions. A claimant waits briefly to see who won.
// - A runtime of the first release answers no questions. It renews its claim, and is gone after 70 s without that.
import { type Network, RECORD, type Records, type Store } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import {
  abortable,
  backoff,
  codeOf,
  createListeners,
  DidactylError,
  elapsed,
  HOUR,
  keyedQueue,
  messageOf,
  pause,
  timerSlot,
  within,
} from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { AgentOptions, AgentStatus } from "../agent.ts";
import type { Uses } from "../services.ts";
import { type Claim, createClaims, PRESENCE } from "./claims.ts";
import { createLiveness, LIVENESS } from "./liveness.ts";

/** How long a reading of the record is trusted. */
const FRESH_MS = 2000;
/** After a claim, time for a rival's to arrive, and for the last holder's trust in its own reading to run out. */
const SETTLE_MS = FRESH_MS + 500;
/** A reading that took longer than this may have been made before a sleep. */
const LONGEST_LOOK_MS = 10_000;
const FIRST_RELEASE_SILENCE_MS = 70_000;
/** If relays take no question for this long, the holder is presumed gone. One that lives will read the new claim. */
const UNASKED_MS = 5 * 60_000;
/** The longest wait before the active runtime sends a claim again that no relay took. */
const RECLAIM_MS = 6 * HOUR * 1000;
const HAND_BACK_MS = 15_000;
const OTHERS_KEY = "meta/other-runtimes";
const MAX_SIGNED = 20;

export type RoleStatus = Pick<AgentStatus, "role" | "activeElsewhere">;

export interface Presence {
  /** No other runtime is reckoned with: the options say so, or the signer cannot encrypt the record. */
  isSole: boolean;
  /** The id of this home or browser. */
  runtime: string;
  /** Whether this home has ever heard of another runtime of the key. */
  knowsOfOthers(): boolean;
  status(): RoleStatus;
  /** Whether this runtime is the active one, as far as it has heard. */
  isActive(): boolean;
  /** Whether it is, by a fresh reading of the record. It writes nothing, and so can be asked from a relay's queue. */
  confirm(): Promise<boolean>;
  /** Resolves once `confirm` is true. */
  untilConfirmed(signal: AbortSignal): Promise<void>;
  /** Looks at the record now, and from then on. Never rejects. */
  start(hooks: PresenceHooks): Promise<void>;
  /** Looks at it again if the last look failed. */
  retry(): void;
  /** Asks whether the holder lives, and takes over if not. Never rejects. */
  askHolder(): Promise<void>;
  takeOver(): Promise<void>;
  /** The name of the runtime that `takeOver` unseated, until another is active again. */
  tookOverFrom(): string | undefined;
  /** Releases the claim and stands by. Rejects, and claims again, if no other runtime takes over. */
  handBack(firedUntil: () => number): Promise<void>;
  /** `firedUntil` tells the next runtime where to take up the triggers. */
  release(firedUntil: number): Promise<void>;
}

export interface PresenceHooks {
  /** Where the triggers stood when this claim's runtime was last heard of, in milliseconds. */
  firedUntil(last: Claim | undefined): Promise<number>;
  /** `other` is the claim of another runtime, if one was active since this one. */
  onActive(other: (Claim & { firedUntil: number }) | undefined): Promise<void>;
  onInactive(): void;
  /** Another runtime is active, and this one would take its place. */
  onStandby(): void;
}

/** The claim by which this runtime is active, or is about to be. */
interface Held {
  id: string;
  /** The version before it, which relays still show if they have not taken ours. */
  over: string | undefined;
  firedUntil: number;
  state: "sending" | "taken" | "untaken";
}

export async function openPresence(
  { network, store, records, emit }: Uses<"emit"> & { network: Network; store: Store; records: Records },
  options: Pick<AgentOptions, "role" | "runtimeName">,
): Promise<Presence> {
  const { pubkey, signer, transport, storage, clock, warn } = network;
  const newId = (): string => bytesToHex(randomBytes(8));
  const stored = await storage.get("meta/runtime");
  const me = { version: 2, runtime: stored ?? newId(), instance: newId(), name: options.runtimeName ?? "program" };
  if (!stored) await storage.write({ "meta/runtime": me.runtime });
  let knowsOfOthers = (await storage.get(OTHERS_KEY)) !== undefined;
  const isSole = options.role === "sole" || !signer.nip44;
  const claims = createClaims(network, store, records);
  const liveness = createLiveness(network);
  const queue = keyedQueue();
  const decided = createListeners();
  const claimed = createListeners();
  const timer = timerSlot(clock);
  const reclaimTimer = timerSlot(clock);
  const lifetime = new AbortController();
  let hooks: PresenceHooks | undefined;
  let status: RoleStatus = { role: options.role === "viewer" ? "viewer" : "standby" };
  let held: Held | undefined;
  let tookOverFrom: string | undefined;
  /** The ids of our latest claims. One that we gave up on may still arrive. */
  let signed: (string | undefined)[] = [];
  /** Claims in a row that no relay took. */
  let untaken = 0;
  /** Another's claim, when we first saw it, and since when relays have refused our questions about it. */
  let watched: { id: string | undefined; seenAt: number; unaskedSince?: number } | undefined;
  let lastLook = { wall: 0, elapsed: Number.NEGATIVE_INFINITY };
  let looking: Promise<void> | undefined;
  let isInDoubt = true;
  let failures = 0;
  let stopListening: (() => void) | undefined;

  const isActive = (): boolean => status.role === "active";
  const isOurs = (): boolean => held !== undefined && [...signed, held.over].includes(claims.newest()?.id);
  /** By both clocks, as one stands still in sleep and the other can be set back. */
  const msSinceLook = (): number => Math.max(elapsed(clock) - lastLook.elapsed, Math.abs(clock.now() - lastLook.wall));

  function noteOther(): void {
    if (!knowsOfOthers) storage.write({ [OTHERS_KEY]: "true" }).catch(() => {});
    knowsOfOthers = true;
  }

  function become(next: RoleStatus): void {
    const [wasActive, changed] = [isActive(), JSON.stringify(next) !== JSON.stringify(status)];
    status = next;
    if (next.activeElsewhere) tookOverFrom = undefined;
    if (wasActive && !isActive()) hooks?.onInactive();
    if (!changed) return;
    emit("role", { ...next });
    emit("change", { what: "role" });
  }

  function look(): Promise<void> {
    const began = { wall: clock.now(), elapsed: elapsed(clock) };
    looking ??= claims
      .lookUp()
      .then(() => {
        lastLook = began;
      })
      .finally(() => {
        looking = undefined;
      });
    return looking;
  }

  function standDownIfReplaced(): void {
    if (!held || isOurs()) return;
    held = undefined;
    claims.withdraw();
    if (isActive()) become({ role: "standby" });
  }

  /** Signs and sends a claim. The promise inside gives true once a relay has it, or all refuse it for good. */
  async function claim(firedUntil: number): Promise<{ sent: Promise<boolean> }> {
    const over = claims.newest()?.id;
    const event = await claims.sign({ ...me, at: clock.now(), firedUntil, from: tookOverFrom });
    const mine: Held = { id: event.id, over, firedUntil, state: "sending" };
    held = mine;
    signed = [...signed.slice(-MAX_SIGNED), event.id];
    const sent = claims.publish(event).then(({ answered, failed }) => {
      mine.state = answered.length > 0 || mine.state === "taken" ? "taken" : "untaken";
      const isForGood = !failed.some(({ temporary }) => temporary);
      untaken = mine.state === "taken" ? 0 : untaken + 1;
      if (answered.length > 0) claims.note(event);
      if (mine.state === "taken") return true;
      // Work does not wait for this, since relays may carry DMs and refuse every record. Even a ban ends.
      if (!lifetime.signal.aborted)
        reclaimTimer.set(backoff(untaken + (isForGood ? 6 : 0), RECLAIM_MS), () => void (isActive() && check()));
      return isForGood;
    });
    return { sent };
  }

  /** Whether another's unreleased claim still stands. If that is to be looked at again, it sets the timer. */
  async function isAlive(event: NostrEvent, holder: Claim): Promise<boolean> {
    if (watched?.id !== event.id) {
      // A claim that we saw arrive is dated by our own clock, since the holder's may be wrong.
      const ageMs = watched ? 0 : Math.max(0, clock.now() - holder.at);
      watched = { id: event.id, seenAt: elapsed(clock) - ageMs };
    }
    const leftMs = watched.seenAt + FIRST_RELEASE_SILENCE_MS - elapsed(clock);
    if (holder.version === 1 && leftMs <= 0) return false;
    become({ role: status.role === "viewer" ? "viewer" : "standby", activeElsewhere: holder.name });
    if (status.role === "standby") hooks?.onStandby();
    if (holder.version === 1) timer.set(leftMs + Math.random() * 2000, check);
    if (holder.version === 1 || status.role === "viewer" || !isInDoubt) return true;
    const answer = await liveness.ask(event, lifetime.signal);
    watched.unaskedSince = answer === "unasked" ? (watched.unaskedSince ?? elapsed(clock)) : undefined;
    const unaskedMs = elapsed(clock) - (watched.unaskedSince ?? elapsed(clock));
    if (answer === "silent" || unaskedMs >= UNASKED_MS) {
      await look();
      return claims.newest() !== event;
    }
    isInDoubt = answer === "unasked";
    if (isInDoubt) timer.set(Math.max(15_000, Math.min(unaskedMs, UNASKED_MS - unaskedMs)), check);
    return true;
  }

  /** Stands by, goes on, or claims. `force` claims whoever holds the record. */
  async function decide(force: boolean): Promise<void> {
    await look();
    listen();
    standDownIfReplaced();
    if (!isActive()) held = undefined;
    if (lifetime.signal.aborted) return;
    if (held && isActive()) {
      if (held.state === "untaken") await claim(held.firedUntil);
      return;
    }
    const isFirstLook = !watched;
    const event = claims.newest();
    const holder = await claims.read(event);
    const isMine = !holder || holder.instance === me.instance || (isFirstLook && holder.runtime === me.runtime);
    if (!isMine) noteOther();
    const isHeld = event && !isMine && !holder.released;
    if (isHeld && !force && (await isAlive(event, holder))) return;
    watched ??= { id: event?.id, seenAt: elapsed(clock) };
    if (status.role === "viewer" && !force) return become({ role: "viewer" });
    if (lifetime.signal.aborted) return;

    const firedUntil = (await hooks?.firedUntil(holder)) ?? clock.now();
    if (claims.newest() !== event) return void check();
    // Our own claim has the name after a restart without a stop, as when a tab is reloaded.
    tookOverFrom = isMine ? (tookOverFrom ?? holder?.from) : isHeld && force ? holder.name : undefined;
    const { sent } = await claim(firedUntil);
    if (isHeld || !(isMine || isFirstLook)) {
      // The holder may be alive, and only a claim that it can read will stop it.
      if (!(await sent) || (isHeld && !force && held?.state !== "taken"))
        throw new DidactylError("no_relay", "No relay took the claim.");
      await pause(clock, SETTLE_MS, lifetime.signal);
      await look();
    }
    standDownIfReplaced();
    if (!held || lifetime.signal.aborted) return void check();
    isInDoubt = false;
    await activate(isMine ? undefined : { ...holder, firedUntil });
  }

  async function activate(other: Parameters<PresenceHooks["onActive"]>[0]): Promise<void> {
    if (isActive()) return;
    become({ role: "active" });
    await hooks?.onActive(other);
  }

  function retryLater(): void {
    // Another attempt at a take-over costs several writes.
    const isCostly = !isActive() && Boolean(watched?.unaskedSince || untaken);
    if (!lifetime.signal.aborted) timer.set(backoff(failures++, isCostly ? UNASKED_MS : undefined), check);
  }

  const round = (force: boolean): Promise<void> =>
    queue.run("", async () => {
      timer.clear();
      if (lifetime.signal.aborted) return;
      try {
        if (!isSole) await decide(force);
        else if (force || status.role !== "viewer") await activate(undefined);
        failures = 0;
        decided.emit();
      } catch (error) {
        retryLater();
        throw error;
      }
    });

  const check = (): Promise<void> =>
    round(false).catch((error) => {
      if (failures === 1 && codeOf(error) !== "no_relay" && !lifetime.signal.aborted)
        warn("presence", messageOf(error));
    });

  function listen(): void {
    if (lifetime.signal.aborted) return;
    const interrupted = new Set<string>();
    stopListening ??= transport.subscribe({
      liveOnly: true,
      filter: () => ({ authors: [pubkey], kinds: [RECORD, LIVENESS], "#d": [PRESENCE.d] }),
      onEvent(event) {
        if (event.kind === LIVENESS) noteOther();
        if (event.kind === LIVENESS) return void liveness.hear(event, held?.id).catch(() => {});
        if (!claims.note(event)) return;
        claimed.emit();
        if (held && signed.includes(event.id)) held.state = "taken";
        standDownIfReplaced();
        if (!held) void check();
      },
      onInterrupted: (relay) => void interrupted.add(relay),
      // A standby also checks after the first round, in case the holder stopped before we were listening.
      onCaughtUp: (relay) => void ((interrupted.delete(relay) || !held) && check()),
    });
  }

  async function confirm(): Promise<boolean> {
    if (isSole || !isActive()) return isActive();
    if (msSinceLook() >= FRESH_MS) {
      const isRead = await look().then(
        () => msSinceLook() < LONGEST_LOOK_MS,
        () => false,
      );
      standDownIfReplaced();
      if (!isRead || !isActive()) void check();
      return isRead && isActive();
    }
    return true;
  }

  /** Gives whether another runtime has claimed. Call it in the queue, so that this one does not do so first. */
  async function offer(firedUntil: number): Promise<boolean> {
    const release = await claims.sign({ ...me, at: clock.now(), firedUntil, released: true });
    const isTaken = (): boolean => ![...signed, release.id].includes(claims.newest()?.id);
    held = undefined;
    become({ role: "standby" });
    let stopWaiting = (): void => {};
    const taken = new Promise<void>((resolve) => {
      stopWaiting = claimed.add(() => isTaken() && resolve());
    });
    void claims.publish(release);
    await within(clock, HAND_BACK_MS, taken).finally(stopWaiting);
    claims.withdraw();
    return isTaken();
  }

  async function handBack(firedUntil: () => number): Promise<void> {
    const isTaken = await queue.run("", async () => {
      if (isSole) return false;
      if (await confirm()) return offer(firedUntil());
      if (isActive()) throw new DidactylError("no_relay", "No relay answered.");
      return true;
    });
    await check();
    if (!isTaken) throw new DidactylError("timeout", "No other runtime took over, so the agent goes on here.");
  }

  network.onClockJump(() => void (hooks && !isSole && check()));

  return {
    isSole,
    runtime: me.runtime,
    knowsOfOthers: () => knowsOfOthers,
    isActive,
    confirm,
    status: () => status,
    start(given) {
      hooks = given;
      return check();
    },
    retry: () => void (failures > 0 && check()),
    askHolder() {
      isInDoubt = true;
      return check();
    },
    takeOver: () => round(true),
    tookOverFrom: () => tookOverFrom,
    handBack,
    async untilConfirmed(signal) {
      for (let stop = (): void => {}; !(await abortable(confirm(), signal)); ) {
        const next = new Promise<void>((resolve) => {
          stop = decided.add(resolve);
        });
        await abortable(next, signal).finally(stop);
      }
    },
    async release(firedUntil) {
      // If another's claim may be on the relays, a release would replace it.
      const isHolder = !isSole && (await confirm());
      lifetime.abort();
      timer.clear();
      reclaimTimer.clear();
      stopListening?.();
      claims.withdraw();
      if (!isHolder) return;
      // From here on, answers that are still waiting are the next runtime's to give.
      status = { role: "standby" };
      await claims.publish(await claims.sign({ ...me, at: clock.now(), firedUntil, released: true }), true);
    },
  };
}
