import { type Clock, elapsed, parseJson, seconds, systemClock, timerSlot, type WebSocketClass } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import { type Curve, pureCurve } from "../curve.ts";
import { isAuthentic } from "../event.ts";
import { keySigner } from "../key.ts";
import type { BunkerSession } from "../nip46.ts";
import { Refusal, unavailable } from "../remote.ts";
import type { NostrEvent } from "../signer.ts";
import { type Wait, waitFor } from "../wait.ts";
import { NOSTR_CONNECT, type Outgoing } from "./relay.ts";
import { openRelaySet } from "./relay-set.ts";

/** How long a person gets to act in their signer. */
const APPROVAL_MS = 5 * 60_000;
const FIRST_PROBE_MS = 2000;
/** Long enough for a relay that limits writes to take one more answer from the bunker. */
const NEXT_PROBE_MS = 10_000;
const MAX_PROBE_MS = 30_000;
/** How long a ping has to be answered. */
const PING_MS = 2000;
/** A bunker that falls silent and comes back twice within this time is probably having its answers refused. */
const RELAPSE_MS = 2 * 60_000;
/** An unsent request's event is made anew at this age. strfry refuses ephemeral events at 60 seconds. */
const STALE_SECONDS = 20;
/** How often a bunker that is in use is asked whether it has moved. */
const SWITCH_CHECK_MS = 24 * 3_600_000;
/** The order in which waiting requests are sent. */
export const RANK = { urgent: 0, normal: 1, background: 2 };
/** How bunkers say that they do not know this client. NIP-46 has no error codes. */
const FORGOTTEN = /unauthori[sz]ed|not (connected|paired)|unknown client|no (session|permission)|connect first/i;

export interface BunkerOptions {
  WebSocket: WebSocketClass;
  /** Gets an http(s) page where the user must approve a request, which then waits up to five minutes. */
  onAuthUrl?(url: string): void;
  /** Called when a request that waited for such an approval has ended, and no other is waiting for one. */
  onAuthEnd?(): void;
  /** The app's name, for the bunker to show. */
  name?: string;
  /** What the bunker is asked to allow, as in "get_public_key,sign_event:1". By default, all that an agent needs. */
  permissions?: string;
  /** How long a request may take. 30 seconds unless given. */
  timeoutMs?: number;
  /** Gets the session after the bunker has moved it to other relays. Store it in place of the old one. */
  onSession?(session: BunkerSession): void;
  clock?: Clock;
  curve?: Curve;
}

/** Who is at the other end, and the parameters of `connect` that introduce us. */
export interface Peer {
  bunker: string;
  connectParams: string[];
}

interface RequestOptions extends Partial<Pick<Outgoing, "rank" | "isOptional">> {
  signal?: AbortSignal;
  /** The deadline. Time spent waiting for a turn on the relays does not count. */
  ms?: number;
}

/** Requests and answers between the client's key and one bunker. */
export interface Channel {
  clientPubkey: string;
  /** Rejects with a `Refusal` if the bunker answers with an error. */
  request(method: string, params: string[], options?: RequestOptions): Promise<unknown>;
  /** Waits for a bunker to send `secret`, and gives its key. */
  awaitSecret(secret: string, signal?: AbortSignal): Promise<string>;
  talkTo(peer: Peer): void;
  /** From now on asks the bunker, while it is in use, which relays it wants. `onMove` hears of each change. */
  followRelays(onMove: (relays: string[]) => void): void;
  close(): void;
}

interface Message extends Outgoing {
  id: string;
  method: string;
  /** Has it sent as a new event, since relays and bunkers skip one that they have seen. */
  renew(): void;
}

interface Pending {
  wait: Wait<unknown>;
  message: Message;
  authUrl?: string;
  wasResent?: boolean;
}

const answerSchema = z.object({ id: z.string(), result: z.unknown().optional(), error: z.unknown().optional() });
const pageSchema = z.url({ protocol: /^https?$/, normalize: true }).max(2000);

export const randomId = (): string => bytesToHex(randomBytes(16));

export function openChannel(clientKey: Uint8Array, urls: string[], options: BunkerOptions): Channel {
  const { WebSocket, clock = systemClock, curve = pureCurve, timeoutMs = 30_000 } = options;
  const client = keySigner(clientKey, { curve });
  const clientPubkey = bytesToHex(curve.publicKey(clientKey));
  const pending = new Map<string, Pending>();
  let peer: Peer | undefined;
  let invitation: { secret: string; wait: Wait<string> } | undefined;
  let closed = false;
  let hasAnswered = false;
  /** The latest `ping` and `connect` that the bunker has not answered. */
  const probes = new Map<string, Message>();
  /** How many rounds of probes there have been since a request was last answered. */
  let rounds = 0;
  /** A round of probes went unanswered, so the bunker is taken to be away. */
  let isSilent = false;
  const probeTimer = timerSlot(clock);
  const pingTimer = timerSlot(clock);
  const never = Number.NEGATIVE_INFINITY;
  const last = { connect: never, comeback: never, switchCheck: never };
  let onMove: ((relays: string[]) => void) | undefined;

  const relays = openRelaySet(urls, {
    WebSocket,
    clock,
    client,
    clientPubkey,
    onChange: review,
    onEvent: (event) => receive(event).catch(() => false),
    onMove: (moved) => onMove?.(moved),
  });
  const closedError = (): Error => unavailable("The connection to the bunker was closed.");
  const awayError = (): Error =>
    unavailable(
      relays.outage()
        ? `The bunker cannot be reached (${relays.outage()}).`
        : `The bunker did not answer on ${relays.urls().join(", ")}. Check that it is running, and approve the request there.`,
    );

  function messageOf(method: string, params: string[], { rank = RANK.normal, isOptional }: RequestOptions): Message {
    const id = randomId();
    let made: { at: number; event: Promise<NostrEvent> } | undefined;
    async function sign(created_at: number, bunker = ""): Promise<NostrEvent> {
      const content = await client.nip44.encrypt(bunker, JSON.stringify({ id, method, params }));
      return client.signEvent({ kind: NOSTR_CONNECT, created_at, tags: [["p", bunker]], content });
    }
    const message: Message = {
      id,
      method,
      rank,
      isOptional,
      event() {
        const at = seconds(clock);
        if (!made || (!message.isTaken && Math.abs(at - made.at) > STALE_SECONDS)) {
          made = { at, event: sign(at, peer?.bunker) };
          made.event.catch((error) => pending.get(id)?.wait.reject(error));
        }
        return made.event;
      },
      renew() {
        made = undefined;
        message.isTaken = false;
      },
    };
    return message;
  }

  function resend({ message }: Pending): void {
    message.renew();
    relays.send(message);
  }

  function dropProbe(method: string): void {
    const old = probes.get(method);
    probes.delete(method);
    if (old) relays.withdraw(old);
  }

  function sendProbe(method: "ping" | "connect"): void {
    const isConnect = method === "connect";
    const message = messageOf(method, isConnect ? (peer?.connectParams ?? []) : [], { rank: RANK.urgent });
    message.isProbe = true;
    dropProbe(method);
    probes.set(method, message);
    if (isConnect) last.connect = elapsed(clock);
    relays.send(message);
  }

  /** Waiting for a turn is not held against a request, unless all that it waits for is a bunker that is away. */
  const isHeld = (message: Message): boolean => relays.holds(message) && (!isSilent || relays.areSlowed());
  /** The requests that have had their turn, and whose silence nothing explains. */
  const overdue = (): Pending[] =>
    [...pending.values()].filter(({ message, authUrl }) => !authUrl && !message.isOptional && !isHeld(message));

  /**
   * Finds out why a request has no answer. Relays do not store requests, so one sent while the bunker was away is lost
   * and must be sent again. But one that waits for a person's approval must not be, or they are asked twice. So we
   * ping, and resend only when the bunker answers after a silence. `connect` follows an unanswered ping, in case the bunker
   * has restarted and forgotten us.
   *
   * Where writes are limited, the likely cause is that the relay refused the answer. There we slow down and resend once.
   */
  function probe(): void {
    const requests = overdue();
    const lost = relays.areSlowed() ? requests.filter(({ wasResent }) => !wasResent) : [];
    rounds++;
    if (relays.outage()) {
      for (const { wait } of requests) wait.reject(awayError());
    } else if (lost.length > 0) {
      relays.leaveRoomForAnswers();
      pingTimer.clear();
      dropProbe("ping");
      for (const request of lost) {
        request.wasResent = true;
        resend(request);
      }
    } else if (requests.length > 0) {
      if (!relays.areSlowed()) sendProbe("ping");
      pingTimer.set(PING_MS, () => {
        isSilent = true;
        if (!requests.some(({ message }) => message.method === "connect")) sendProbe("connect");
        review();
      });
    }
    review();
  }

  /** Runs the deadlines and the probes only for requests that are not waiting for their turn. */
  function review(): void {
    for (const { wait, message } of pending.values()) wait.setPaused(isHeld(message));
    if (overdue().length === 0) probeTimer.clear();
    else if (!probeTimer.isSet()) {
      const ms = relays.areSlowed() ? NEXT_PROBE_MS : rounds * NEXT_PROBE_MS || FIRST_PROBE_MS;
      probeTimer.set(Math.min(MAX_PROBE_MS, timeoutMs / 2, ms), probe);
    }
  }

  /** The bunker has answered a request or a probe after a silence, in which other requests may have been lost. */
  function resumeAfterSilence(answered: Pending | undefined): void {
    probeTimer.clear();
    isSilent = false;
    rounds = 0;
    if (!answered) {
      if (elapsed(clock) - last.comeback < RELAPSE_MS) relays.leaveRoomForAnswers();
      last.comeback = elapsed(clock);
    }
    for (const request of overdue()) if (request !== answered) resend(request);
  }

  /** Nothing waits for the answer, since many bunkers refuse or ignore the method. */
  function checkRelays(): void {
    if (!onMove || relays.areSlowed() || elapsed(clock) - last.switchCheck < SWITCH_CHECK_MS) return;
    last.switchCheck = elapsed(clock);
    request("switch_relays", [], { rank: RANK.background, isOptional: true }).then(relays.switchTo, () => {});
  }

  function awaitApproval(request: Pending | undefined, page: unknown): void {
    if (request?.message.isOptional) return;
    const url = pageSchema.safeParse(page).data;
    if (!url) request?.wait.reject(unavailable("The bunker asked for approval at an address that is not http(s)."));
    if (!url || request?.authUrl === url) return;
    if (request && !request.authUrl) request.wait.extend(Math.max(APPROVAL_MS, timeoutMs));
    if (request) request.authUrl = url;
    relays.endTurn();
    options.onAuthUrl?.(url);
  }

  function settle(request: Pending | undefined, result: unknown, error: unknown): void {
    const isInUse = request && !request.message.isOptional;
    hasAnswered = true;
    if (isInUse) rounds = 0;
    // An error in answer to a probe does not show that the bunker would take a request.
    if (!isSilent || !error) {
      pingTimer.clear();
      for (const method of [...probes.keys()].reverse()) dropProbe(method);
    }
    if (isSilent && !error) resumeAfterSilence(request);
    // The bunker is there, so the request in hand waits for a person.
    else if (!isSilent && !request) relays.endTurn();
    if (error) request?.wait.reject(new Refusal(typeof error === "string" ? error : JSON.stringify(error)));
    else request?.wait.resolve(result);
    if (isInUse && !error) checkRelays();
    const isForgotten = isInUse && request.message.method !== "connect" && FORGOTTEN.test(String(error));
    if (isForgotten && elapsed(clock) - last.connect > MAX_PROBE_MS) sendProbe("connect");
  }

  /** Resolves with whether the event is the bunker's. */
  async function receive(event: NostrEvent): Promise<boolean> {
    if (!(peer ? event.pubkey === peer.bunker : invitation) || !isAuthentic(event, curve)) return false;
    const text = await client[event.content.includes("?iv=") ? "nip04" : "nip44"].decrypt(event.pubkey, event.content);
    const { id, result, error } = answerSchema.parse(parseJson(text));
    const request = pending.get(id);
    if (invitation && result === invitation.secret) invitation.wait.resolve(event.pubkey);
    else if (request || [...probes.values()].some((probe) => probe.id === id)) {
      if (result === "auth_url") awaitApproval(request, error);
      else settle(request, result, error);
    }
    return true;
  }

  async function request(method: string, params: string[], given: RequestOptions = {}): Promise<unknown> {
    if (closed) throw closedError();
    const message = messageOf(method, params, given);
    function onEnd(): void {
      const awaitedApproval = pending.get(message.id)?.authUrl;
      pending.delete(message.id);
      if (awaitedApproval && ![...pending.values()].some(({ authUrl }) => authUrl)) options.onAuthEnd?.();
      rounds = Math.min(rounds, 1);
      relays.withdraw(message);
    }
    const wait = waitFor<unknown>(clock, { ms: given.ms ?? timeoutMs, late: awayError, signal: given.signal, onEnd });
    pending.set(message.id, { wait, message });
    relays.send(message);
    return wait.result;
  }

  return {
    clientPubkey,
    request,
    async awaitSecret(secret, signal) {
      invitation = { secret, wait: waitFor(clock, { ms: APPROVAL_MS, late: awayError, signal }) };
      return invitation.wait.result;
    },
    talkTo(given) {
      peer = given;
      invitation = undefined;
    },
    followRelays(listener) {
      onMove = listener;
      // Just after pairing, the bunker is known to be there.
      if (hasAnswered) checkRelays();
    },
    close() {
      closed = true;
      relays.close();
      for (const { wait } of [...pending.values()]) wait.reject(closedError());
      probeTimer.clear();
      pingTimer.clear();
    },
  };
}
