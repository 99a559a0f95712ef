import type { NostrEvent } from "@didactyl/signer-interface";
import { keySigner } from "@didactyl/signer-interface/key";
import { type Clock, elapsed, MINUTE, messageOf, seconds } from "@didactyl/util";
import { randomBytes } from "@noble/hashes/utils.js";
import type { Session, Subscription, Transport } from "../../transport.ts";
import type { MemoryRelay } from "../relay.ts";
import { memoryRelays } from "../relays.ts";
import type { RelayFaults } from "../session.ts";

/** The longest that a transport may take over anything, such as noticing a dead connection and making a new one. */
const PATIENCE_MS = 5 * MINUTE * 1000;

/** Makes a transport that is not open yet, with `urls` as its own relays. It must connect through this `WebSocket`. */
export type MakeTransport = (given: {
  urls: string[];
  WebSocket: typeof WebSocket;
  clock: Clock;
}) => Transport | Promise<Transport>;

/** One rule of the contract. `check` throws if the transport breaks it. */
export interface Rule {
  says: string;
  check(stage: Stage): Promise<void>;
}

/** What a subscription has been told. */
export interface Heard {
  texts: string[];
  /** How many distinct events had come at each `onCaughtUp`. */
  caughtUp: number[];
  interruptions: number;
  stop(): void;
}

/** The surroundings of one rule: relays in memory, a key, and the passing of time. */
export interface Stage {
  addRelay(faults?: RelayFaults, url?: string): MemoryRelay;
  /** Opens a transport, and waits until those of its relays that are up are connected. */
  open(relays: MemoryRelay[], session?: Partial<Session>): Promise<Transport>;
  /** A signed note, dated `age` seconds ago. */
  note(content: string, age?: number, kind?: number): Promise<NostrEvent>;
  /** Subscribes to notes. */
  listen(transport: Transport, more?: Partial<Subscription>): Heard;
  /** Lets time pass until the condition holds, and throws `problem` if it never does. */
  until(condition: () => unknown, problem: string): Promise<void>;
  /** Lets time pass until the transport's promise resolves. */
  finish<Value>(work: Promise<Value>): Promise<Value>;
  wait(ms: number): Promise<unknown>;
  /** Every URL that a socket was opened to. */
  dialled: string[];
  /** From now on, relays send events of any kind, whichever were asked for. */
  ignoreKinds(): void;
  close(): void;
}

export function must(condition: unknown, problem: string): asserts condition {
  if (!condition) throw new Error(problem);
}

/** Throws unless the lists are the same, in order. */
export function mustEqual(actual: unknown[], expected: unknown[], what: string): void {
  const [got, wanted] = [JSON.stringify(actual), JSON.stringify(expected)];
  must(got === wanted, `${what}: expected ${wanted}, got ${got}`);
}

export function createStage(make: MakeTransport, clock: Clock, wait: Stage["wait"]): Stage {
  const network = memoryRelays({ clock });
  const key = keySigner(randomBytes(32));
  const transports: Transport[] = [];
  const dialled: string[] = [];
  let ignoresKinds = false;

  class WatchedSocket extends network.WebSocket {
    constructor(url: string) {
      super(url);
      dialled.push(String(url));
      const send = this.send.bind(this);
      this.send = (text) => send(ignoresKinds ? text.replace(/"kinds":\[[\d,]*\]/g, '"since":0') : text);
    }
  }

  async function until(condition: () => unknown, problem: string): Promise<void> {
    const started = elapsed(clock);
    for (let stepMs = 1; !condition(); stepMs = Math.min(2 * stepMs, 1000)) {
      must(elapsed(clock) - started < PATIENCE_MS, problem);
      await wait(stepMs);
    }
  }

  return {
    dialled,
    until,
    wait,
    addRelay: (faults, url) => network.add(url, faults),
    note: (content, age = 0, kind = 1) => key.signEvent({ kind, created_at: seconds(clock) - age, tags: [], content }),
    ignoreKinds() {
      ignoresKinds = true;
    },
    async open(relays, session) {
      const urls = relays.map(({ url }) => url);
      const transport = await make({ urls, WebSocket: WatchedSocket as unknown as typeof WebSocket, clock });
      transports.push(transport);
      transport.open({ signer: key, ...session });
      for (const { url } of relays.filter(({ faults }) => !faults.down)) {
        const isConnected = (): boolean => transport.status().some((it) => it.url === url && it.state === "connected");
        await until(isConnected, `status() never showed ${url} as connected. Does it use the given WebSocket?`);
      }
      return transport;
    },
    listen(transport, more) {
      const heard: Heard = { texts: [], caughtUp: [], interruptions: 0, stop: () => {} };
      heard.stop = transport.subscribe({
        filter: () => ({ kinds: [1] }),
        onEvent: ({ content }) => void (heard.texts.includes(content) || heard.texts.push(content)),
        onCaughtUp: () => void heard.caughtUp.push(heard.texts.length),
        onInterrupted: () => void heard.interruptions++,
        ...more,
      });
      return heard;
    },
    async finish(work) {
      let isSettled = false;
      const settle = (): void => {
        isSettled = true;
      };
      work.then(settle, settle);
      await until(() => isSettled, "a request never ended");
      return work.catch((error) => Promise.reject(new Error(`a request rejected with "${messageOf(error)}"`)));
    },
    close() {
      for (const transport of transports) transport.close();
    },
  };
}
