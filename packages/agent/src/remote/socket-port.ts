// A port on a WebSocket, for a server that knows its owner's key. The server sends a challenge, the client signs it as in
// NIP-42, and the server accepts or refuses. All frames after that are parts of the protocol's messages.
import { tagValue } from "@didactyl/nostr";
import { type Curve, eventSchema, isAuthentic, type Signer } from "@didactyl/signer-interface";
import {
  backoff,
  type Clock,
  messageOf,
  openSocket,
  parseJson,
  type Socket,
  seconds,
  systemClock,
  timerSlot,
  type WebSocketClass,
  type WebSocketLike,
  within,
} from "@didactyl/util";
import * as z from "zod";
import { createJoiner, partsOf } from "./parts.ts";
import type { Port } from "./port.ts";
import { newId } from "./protocol.ts";

const AUTH = 22242;
/** In place of a relay's address, so that a signature which a relay obtained is of no use here. */
const PURPOSE = "didactyl:remote";
/** As JSON, a part stays under 512 KiB whatever its characters. */
const PART_CHARACTERS = 80_000;
const SIGN_IN_MS = 10_000;
const LONGEST_RETRY_MS = 3000;

const greetingSchema = z.object({ challenge: z.string().max(64), accepted: z.boolean() }).partial();

export interface SocketPortOptions {
  url: string;
  signer: Signer;
  WebSocket: WebSocketClass;
  clock?: Clock;
}

/**
 * The client's end. It connects while it is listened to, and again after every outage, unless it was refused.
 *
 * @example
 * const agent = connectAgent(socketPort({ url: "ws://127.0.0.1:8484/api/remote", signer: owner, WebSocket }));
 */
export function socketPort({ url, signer, WebSocket, clock = systemClock }: SocketPortOptions): Port {
  let signedIn: Socket | undefined;
  let outage: string | undefined;
  return {
    send(text) {
      if (outage) throw new Error(outage);
      for (const part of partsOf(text, PART_CHARACTERS)) signedIn?.sendJson(part);
    },
    listen({ onMessage, onOpen, onClose }) {
      const retry = timerSlot(clock);
      const join = createJoiner();
      let socket: Socket | undefined;
      let failures = 0;
      let isOver = false;

      async function onGreeting(from: Socket, frame: unknown): Promise<void> {
        const { challenge, accepted } = greetingSchema.parse(frame);
        if (challenge) {
          const tags = [
            ["relay", PURPOSE],
            ["challenge", challenge],
          ];
          from.sendJson(await signer.signEvent({ kind: AUTH, created_at: seconds(clock), tags, content: "" }));
        } else if (accepted) {
          [signedIn, outage, failures] = [from, undefined, 0];
          onOpen?.();
        } else {
          stop();
          onClose?.("The agent does not accept this login.", true);
        }
      }

      function connect(): void {
        const opened = openSocket(WebSocket, url, {
          onOpen() {},
          onMessage(text) {
            const frame = parseJson(text ?? "");
            const whole = signedIn && join(frame);
            if (whole) onMessage(whole);
            else if (!signedIn) onGreeting(opened, frame).catch((error) => opened.end(messageOf(error)));
          },
          onEnd() {
            [signedIn, outage] = [undefined, "The agent could not be reached."];
            if (isOver) return;
            retry.set(backoff(failures++, LONGEST_RETRY_MS), connect);
            onClose?.(outage);
          },
        });
        socket = opened;
      }

      function stop(): void {
        isOver = true;
        retry.clear();
        socket?.end("stopped");
      }
      connect();
      return stop;
    },
  };
}

export interface AcceptOptions {
  /** Whether this key, in hex, may control the agent. */
  admits(pubkey: string): boolean;
  curve?: Curve;
  clock?: Clock;
}

/**
 * The server's end, for a socket that is open. Gives undefined, and closes it, unless the client proves a key that is
 * admitted within ten seconds.
 *
 * @example
 * const port = await acceptSocket(socket, { admits: (pubkey) => pubkey === owner });
 * if (port) socket.addEventListener("close", serveAgent(agent, port));
 */
export async function acceptSocket(socket: WebSocketLike, options: AcceptOptions): Promise<Port | undefined> {
  const { admits, curve, clock = systemClock } = options;
  const challenge = newId();
  const send = (frame: unknown): void => socket.send(JSON.stringify(frame));
  let onFrame: (frame: unknown) => void = () => {};
  socket.addEventListener("message", ({ data }: { data?: unknown }) => onFrame(parseJson(String(data))));
  send({ challenge });
  const answer = await within(clock, SIGN_IN_MS, new Promise((resolve) => (onFrame = resolve)));
  const event = eventSchema.safeParse(answer).data;
  const accepted =
    event?.kind === AUTH &&
    tagValue(event, "relay") === PURPOSE &&
    tagValue(event, "challenge") === challenge &&
    admits(event.pubkey) &&
    isAuthentic(event, curve);
  // A client that was only slow may try again.
  if (answer !== undefined) send({ accepted });
  if (!accepted) return void socket.close();
  return {
    send: (text) => partsOf(text, PART_CHARACTERS).forEach(send),
    listen({ onMessage }) {
      const join = createJoiner();
      onFrame = (frame) => {
        const text = join(frame);
        if (text && admits(event.pubkey)) onMessage(text);
      };
      return () => socket.close();
    },
  };
}
