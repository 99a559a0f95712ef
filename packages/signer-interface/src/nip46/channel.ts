import { type Clock, parseJson, seconds, systemClock, timerSlot, type WebSocketClass } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import { type Curve, pureCurve } from "../curve.ts";
import { isAuthentic } from "../event.ts";
import { keySigner } from "../key.ts";
import { Refusal, unavailable } from "../remote.ts";
import type { NostrEvent } from "../signer.ts";
import { type Wait, waitFor } from "../wait.ts";
import { NOSTR_CONNECT, openBunkerRelay } from "./relay.ts";

/** How long a person gets to act in their signer. */
const APPROVAL_MS = 5 * 60_000;
const FIRST_PROBE_MS = 2000;
const MAX_PROBE_MS = 30_000;
/** How bunkers say that they do not know this client. NIP-46 has no error codes. */
const FORGOTTEN = /unauthori[sz]ed|not (connected|paired)|unknown client|no (session|permission)|connect first/i;

export interface BunkerOptions {
  WebSocket: WebSocketClass;
  /** Gets an http(s) page where the user must approve a request, which then waits up to five minutes. */
  onAuthUrl?(url: string): void;
  /** The app's name, for the bunker to show. */
  name?: string;
  /** How long a request may take. 30 seconds unless given. */
  timeoutMs?: number;
  clock?: Clock;
  curve?: Curve;
}

/** Who is at the other end, and the parameters of `connect` that introduce us. */
export interface Peer {
  bunker: string;
  connectParams: string[];
}

/** Requests and answers between the client's key and one bunker. */
export interface Channel {
  clientPubkey: string;
  /** Rejects with a `Refusal` if the bunker answers with an error. */
  request(method: string, params: string[], signal?: AbortSignal, ms?: number): Promise<unknown>;
  /** Waits for a bunker to send `secret`, and gives its key. */
  awaitSecret(secret: string, signal?: AbortSignal): Promise<string>;
  talkTo(peer: Peer): void;
  close(): void;
}

interface Pending {
  wait: Wait<unknown>;
  body: { id: string; method: string; params: string[] };
  event?: NostrEvent;
  authUrl?: string;
}

const answerSchema = z.object({ id: z.string(), result: z.unknown().optional(), error: z.unknown().optional() });
const pageSchema = z.url({ protocol: /^https?$/, normalize: true }).max(2000);

export const randomId = (): string => bytesToHex(randomBytes(16));

export function openChannel(clientKey: Uint8Array, relays: string[], options: BunkerOptions): Channel {
  const { WebSocket, clock = systemClock, curve = pureCurve, timeoutMs = 30_000 } = options;
  const client = keySigner(clientKey, { curve });
  const clientPubkey = bytesToHex(curve.publicKey(clientKey));
  const pending = new Map<string, Pending>();
  let peer: Peer | undefined;
  let invitation: { secret: string; wait: Wait<string> } | undefined;
  let closed = false;
  /** The ids of the latest `ping` and `connect` probes that the bunker has not answered. */
  const probes = new Set<string>();
  /** How many rounds of probes in a row went unanswered. Above zero, the bunker is taken to be away. */
  let silentRounds = 0;
  const probeTimer = timerSlot(clock);
  let connectSentAt = Number.NEGATIVE_INFINITY;

  const waiting = (): NostrEvent[] => [...pending.values()].flatMap(({ event }) => event ?? []);
  const onEvent = (event: NostrEvent): void => void receive(event).catch(() => {});
  const connections = relays.map((url) =>
    openBunkerRelay(url, { WebSocket, clock, client, clientPubkey, waiting, onEvent }),
  );
  const problems = (): string[] => connections.flatMap((connection) => connection.problem() ?? []);
  const closedError = (): Error => unavailable("The connection to the bunker was closed.");
  const awayError = (): Error =>
    unavailable(
      problems().length === connections.length
        ? `The bunker cannot be reached (${problems().join("; ")}).`
        : `The bunker did not answer on ${relays.join(", ")}. Check that it is running, and approve the request there.`,
    );

  async function send(body: Pending["body"]): Promise<void> {
    if (!peer) return;
    const content = await client.nip44.encrypt(peer.bunker, JSON.stringify(body));
    const created_at = seconds(clock);
    const event = await client.signEvent({ kind: NOSTR_CONNECT, created_at, tags: [["p", peer.bunker]], content });
    const request = pending.get(body.id);
    if (request) request.event = event;
    for (const connection of connections) connection.send(event);
  }

  const dispatch = (body: Pending["body"]): void =>
    void send(body).catch((error) => pending.get(body.id)?.wait.reject(error));

  function sendProbe(method: "ping" | "connect"): void {
    const id = randomId();
    probes.add(id);
    for (const old of [...probes].slice(0, -4)) probes.delete(old);
    if (method === "connect") connectSentAt = clock.now();
    dispatch({ id, method, params: method === "connect" ? (peer?.connectParams ?? []) : [] });
  }

  /**
   * Finds out why a request has no answer. Relays do not store requests, so one sent while the bunker was away is lost
   * and must be sent again. But one that waits for a person's approval must not be, or they are asked twice. So we
   * ping, and resend only when the bunker answers after a silence. `connect` goes with later pings, in case the bunker
   * has restarted and forgotten us.
   */
  function probe(): void {
    const unattended = [...pending.values()].filter(({ authUrl }) => !authUrl);
    if (problems().length === connections.length) {
      for (const { wait } of unattended) wait.reject(awayError());
    } else if (unattended.length > 0) {
      if (probes.size > 0) silentRounds++;
      sendProbe("ping");
      if (silentRounds > 0 && !unattended.some(({ body }) => body.method === "connect")) sendProbe("connect");
    }
    scheduleProbe();
  }

  function scheduleProbe(): void {
    if (pending.size === 0 || probeTimer.isSet()) return;
    probeTimer.set(Math.min(MAX_PROBE_MS, timeoutMs / 2, FIRST_PROBE_MS * 2 ** silentRounds), probe);
  }

  async function receive(event: NostrEvent): Promise<void> {
    if (!(peer ? event.pubkey === peer.bunker : invitation) || !isAuthentic(event, curve)) return;
    const text = await client[event.content.includes("?iv=") ? "nip04" : "nip44"].decrypt(event.pubkey, event.content);
    const { id, result, error } = answerSchema.parse(parseJson(text));
    if (invitation && result === invitation.secret) return invitation.wait.resolve(event.pubkey);
    const request = pending.get(id);
    if (!request && !probes.has(id)) return;

    if (result === "auth_url") {
      const url = pageSchema.safeParse(error).data;
      if (!url)
        return request?.wait.reject(unavailable("The bunker asked for approval at an address that is not http(s)."));
      if (request?.authUrl === url) return;
      if (request && !request.authUrl) request.wait.extend(Math.max(APPROVAL_MS, timeoutMs));
      if (request) request.authUrl = url;
      return options.onAuthUrl?.(url);
    }
    if (error) request?.wait.reject(new Refusal(typeof error === "string" ? error : JSON.stringify(error)));
    else request?.wait.resolve(result);
    // An error in answer to a probe does not show that the bunker would take a request.
    const isBack = silentRounds > 0 && !error;
    if (silentRounds === 0 || isBack) probes.clear();
    if (isBack) {
      silentRounds = 0;
      for (const { body, authUrl } of pending.values()) if (!authUrl) dispatch(body);
    }
    const forgotten = request && request.body.method !== "connect" && FORGOTTEN.test(String(error));
    if (forgotten && clock.now() - connectSentAt > MAX_PROBE_MS) sendProbe("connect");
  }

  return {
    clientPubkey,
    async request(method, params, signal, ms = timeoutMs) {
      if (closed) throw closedError();
      const body = { id: randomId(), method, params };
      function onEnd(): void {
        pending.delete(body.id);
        if (pending.size === 0) probeTimer.clear();
      }
      const wait = waitFor<unknown>(clock, { ms, late: awayError, signal, onEnd });
      pending.set(body.id, { wait, body });
      dispatch(body);
      scheduleProbe();
      return wait.result;
    },
    async awaitSecret(secret, signal) {
      invitation = { secret, wait: waitFor(clock, { ms: APPROVAL_MS, late: awayError, signal }) };
      return invitation.wait.result;
    },
    talkTo(given) {
      peer = given;
      invitation = undefined;
    },
    close() {
      closed = true;
      for (const { wait } of [...pending.values()]) wait.reject(closedError());
      for (const connection of connections) connection.close();
    },
  };
}
