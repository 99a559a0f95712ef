/** Passes texts between `serveAgent` and `connectAgent`. It may lose or repeat them. Whoever can write to it is the admin. */
export interface Port {
  /** The next text waits for the returned promise. A rejection says why this one could not be sent. */
  send(text: string): void | Promise<void>;
  /** Returns a function that ends the listening. */
  listen(listener: PortListener): () => void;
  /** For a port on which each text is slow or costly. */
  timing?: PortTiming;
}

export interface PortListener {
  onMessage(text: string): void;
  /** The other end is newly there, and may have missed what was sent before. */
  onOpen?(): void;
  /** The other end is known to be gone. `isRefused` if it does not accept our key. */
  onClose?(reason: string, isRefused?: boolean): void;
}

export interface PortTiming {
  /** How long a reply waits for more to go with it. */
  gatherMs: number;
  /** The shortest time between two updates that nobody is waiting for. */
  pushMs: number;
  /** How often a client says that it still watches. */
  renewMs: number;
  /** How long a client waits for a reply. It asks twice before it takes the agent to be unreachable. */
  patienceMs: number;
}

const LOCAL: PortTiming = { gatherMs: 0, pushMs: 50, renewMs: 30_000, patienceMs: 8000 };

export const timingOf = (port: Port): PortTiming => port.timing ?? LOCAL;

/** A `MessagePort`, a `BroadcastChannel` or a worker. */
export interface MessageChannelLike {
  postMessage(message: string): void;
  addEventListener(type: "message", listener: (event: object) => void): void;
  removeEventListener(type: "message", listener: (event: object) => void): void;
  start?(): void;
}

/**
 * A port on the platform's own channels. Messages that are not strings are left to other listeners.
 *
 * @example
 * const { port1, port2 } = new MessageChannel();
 * serveAgent(agent, channelPort(port1));
 * const remote = connectAgent(channelPort(port2));
 */
export function channelPort(channel: MessageChannelLike): Port {
  return {
    send: (text) => channel.postMessage(text),
    listen({ onMessage }) {
      const hear = ({ data }: { data?: unknown }): unknown => typeof data === "string" && onMessage(data);
      channel.addEventListener("message", hear);
      channel.start?.();
      return () => channel.removeEventListener("message", hear);
    },
  };
}
