import {
  type Clock,
  codeOf,
  DidactylError,
  elapsed,
  type Fields,
  messageOf,
  systemClock,
  timerSlot,
} from "@didactyl/util";
import type { Agent } from "../agent.ts";
import { ADMIN } from "../runs/schema.ts";
import { createSecrets } from "../settings/secrets.ts";
import { type Method, methodsOf } from "./methods.ts";
import type { Port } from "./port.ts";
import { type Call, MAX_WATCH_MS, newId, parseRequest, type Request, type Result } from "./protocol.ts";
import { EVENT_NAMES } from "./shapes.ts";
import { withoutKeys } from "./stored-keys.ts";
import { createUpdates } from "./updates.ts";

/** Some of the state, such as the count of unsent events, changes with no event. */
const REFRESH_MS = 1000;

export interface ServeOptions {
  /** Further methods, which a client reaches by `invoke`. They must check their arguments. */
  methods?: Record<string, Method>;
  /** The app's own state, which a client reads as `app()`. */
  app?(): Fields;
  /** Text to keep out of all that is sent, besides the API keys in the settings. */
  secrets?: string[];
  clock?: Clock;
}

/** Kept for as long as the server runs, since its numbers are what makes a repeat harmless. */
interface Client {
  lastRequest: number;
  lastCall: number;
  watchesUntil: number;
  /** Those that it may not have received. */
  results: Result[];
}

/**
 * Offers a started agent to whoever can write to `port`, with all the admin's powers. No API key is sent.
 * Returns a function that ends this.
 *
 * @example
 * const stop = serveAgent(agent, channelPort(new BroadcastChannel("agent")));
 */
export function serveAgent(agent: Omit<Agent, "start" | "stop">, port: Port, options: ServeOptions = {}): () => void {
  const { clock = systemClock } = options;
  const server = newId();
  const methods = new Map(Object.entries({ ...options.methods, ...methodsOf(agent) }));
  const clients = new Map<string, Client>();
  const secrets = createSecrets(options.secrets ?? []);
  const refresh = timerSlot(clock);
  /** Set while someone watches. Only then are events heard, since that switches streaming on. */
  let listening: (() => void)[] | undefined;

  function state(): Fields {
    const settings = agent.settings();
    secrets.learn(settings);
    return {
      status: agent.status(),
      settings: withoutKeys(settings),
      skills: agent.skills(),
      tools: agent.tools(),
      firings: agent.firings(),
      history: agent.history(),
      threads: agent.threads().flatMap((thread) => agent.history({ thread }).map((each) => ({ ...each, thread }))),
      app: options.app?.(),
    };
  }
  const updates = createUpdates({ server, port, clock, state, redact: secrets.redact });

  function stopListening(): void {
    for (const end of listening ?? []) end();
    listening = undefined;
    refresh.clear();
    updates.clear();
  }

  function followWatchers(): void {
    if (![...clients.values()].some(({ watchesUntil }) => watchesUntil > elapsed(clock))) {
      stopListening();
      return;
    }
    // A client that comes back has missed the events of the time when nobody watched.
    if (!listening) updates.addEvent("change", { what: "history" }, false);
    listening ??= EVENT_NAMES.map((name) =>
      agent.on(name, (event: object) => {
        const isAdmins =
          name === "outcome" && "conversation" in event && (event.conversation === ADMIN || "thread" in event);
        updates.addEvent(name, event, isAdmins || name === "notice" || "approval" in event);
      }),
    );
    updates.refresh();
    refresh.set(REFRESH_MS, followWatchers);
  }

  async function run(name: string, client: Client, { id, method, input }: Call): Promise<void> {
    const result: Result = { client: name, id };
    try {
      const work = methods.get(method);
      if (!work) throw new DidactylError("no_method", `This agent cannot do ${method}. It may be an older version.`);
      result.value = await work(...input);
    } catch (error) {
      result.error = { code: codeOf(error) ?? "failed", message: messageOf(error) };
    }
    client.results.push(result);
    if (listening) updates.addResult(result);
  }

  function answer(request: Request): void {
    const client = clients.get(request.client) ?? { lastRequest: 0, lastCall: 0, watchesUntil: 0, results: [] };
    if (request.number <= client.lastRequest) return;
    clients.set(request.client, client);
    client.lastRequest = request.number;
    client.watchesUntil = elapsed(clock) + Math.min(request.watchMs, MAX_WATCH_MS);
    client.results = client.results.filter((result) => request.calls.some(({ id }) => id === result.id));
    followWatchers();
    if (request.watchMs === 0) return;
    const isOurs = request.server === server;
    updates.acknowledge(request.client, request.number, request.whole || !isOurs);
    if (!isOurs) return;
    client.results.forEach(updates.addResult);
    for (const call of request.calls) {
      if (call.id <= client.lastCall) continue;
      client.lastCall = call.id;
      void run(request.client, client, call);
    }
  }

  const stopHearing = port.listen({
    onMessage(text) {
      const request = parseRequest(text);
      if (request) answer(request);
    },
  });
  return () => {
    stopHearing();
    stopListening();
  };
}
