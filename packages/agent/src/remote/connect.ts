import { type Clock, createListeners, DidactylError, type Fields, onAbort, systemClock, union } from "@didactyl/util";
import type { Agent, AgentEvents, PastExchange } from "../agent.ts";
import { answersBy, checkAsk, threadIn } from "../asking.ts";
import { createEvents } from "../events.ts";
import { createOpenCalls } from "./open-calls.ts";
import type { Port } from "./port.ts";
import { newId, parseUpdate, type Update } from "./protocol.ts";
import { createRequests } from "./requests.ts";
import { EVENT_NAMES, EVENT_SCHEMAS, stateSchema } from "./shapes.ts";
import { withChanges } from "./state.ts";

export interface Connection {
  /** `refused` means that the other end is there, and does not accept our key. */
  state: "connecting" | "connected" | "unreachable" | "refused";
  reason?: string;
}

/**
 * An agent at a distance. Its getters give the state as last heard, and its settings have `STORED_KEY` for each API key.
 * A call rejects with the code `unreachable` or `interrupted` if no answer can come.
 */
export interface RemoteAgent extends Agent {
  /** Resolves once the agent's state is here. If it rejects, the attempts still go on until `stop`. */
  start(): Promise<void>;
  /** Disconnects. The agent runs on. */
  stop(): Promise<void>;
  connection(): Connection;
  /** Whether the agent has ever answered, so that the getters work. */
  hasState(): boolean;
  /** Hears of any change to the state or the connection. Returns a function that ends the listening. */
  onChange(listener: () => void): () => void;
  /** Takes up the watching again after `isWatching` was false. With `now`, asks even if nothing is due. */
  refresh(now?: boolean): void;
  /** Calls one of the server's further `methods`. */
  invoke(method: string, ...input: unknown[]): Promise<unknown>;
  /** The server's `app` state. */
  app(): unknown;
}

export interface ConnectOptions {
  /** While it gives false, as in a hidden tab, nothing is sent unasked, and the agent soon stops sending too. */
  isWatching?(): boolean;
  clock?: Clock;
}

type Getter = "status" | "settings" | "skills" | "tools" | "firings" | "history";
type State = { [Name in Getter]: ReturnType<Agent[Name]> } & {
  app: unknown;
  threads?: (PastExchange & { thread: string })[];
};

/**
 * Gives the agent that `serveAgent` offers at the other end of `port`. Nothing is sent until `start`.
 *
 * @example
 * const agent = connectAgent(nostrPort({ signer, transport, peer: agentPubkey }));
 * await agent.start();
 * console.log(agent.status().model, (await agent.ask("Hello")).text);
 */
export function connectAgent(port: Port, options: ConnectOptions = {}): RemoteAgent {
  const { clock = systemClock, isWatching = () => true } = options;
  const client = newId();
  const events = createEvents();
  const changed = createListeners();
  const calls = createOpenCalls();
  let connection: Connection = { state: "connecting" };
  let state: State | undefined;
  /** The last update that was taken in. `isStale` once one has been missed. */
  let last: { server: string; number: number; isStale: boolean } | undefined;
  let stopHearing: (() => void) | undefined;
  let isStopped = false;

  const requests = createRequests({
    client,
    port,
    clock,
    isWatching,
    onSilence: lose,
    contents: () => ({
      server: last?.server,
      whole: last?.isStale ?? true,
      // Held back until the agent answers, so that one which then fails is known not to have run.
      calls: connection.state === "connected" ? calls.toSend() : [],
    }),
  });

  function lose(reason: string, isRefused = false): void {
    if (connection.state === "refused") return;
    connection = { state: isRefused ? "refused" : "unreachable", reason };
    calls.failAll(connection.state, reason);
    changed.emit();
  }

  /** False if the update is of no use, since it is not whole and does not follow on what we have. */
  function takeState({ server, number, whole, state: changes }: Update, follows: boolean): boolean {
    if (!whole && !follows) return false;
    const next: Fields = withChanges(whole ? {} : { ...state }, changes);
    const parsed = stateSchema.safeParse(next).data;
    if (!parsed) {
      lose("The agent's state could not be read. It may be of a much newer version.");
      return true;
    }
    // Parts that did not change keep their identity.
    const before = state;
    state = { ...next, ...("settings" in changes && { settings: parsed.settings }) } as State;
    if (last && last.server !== server) calls.onNewServer(before?.status.runtime === state.status.runtime);
    last = { server, number, isStale: false };
    connection = { state: "connected" };
    return true;
  }

  function onUpdate(update: Update): void {
    const isKnown = update.server === last?.server;
    if (isKnown && update.number <= (last?.number ?? 0)) return;
    const answers = update.heard.filter(([name, number]) => name === client && requests.onHeard(number));
    // Another server is believed only when it answers us, since anything else may be an old update that is sent again.
    if (!isKnown && answers.length === 0) return;
    const follows = isKnown && !last?.isStale && update.number - 1 === last?.number;
    const wasConnected = connection.state === "connected";
    if (!takeState(update, follows)) {
      if (last) last = isKnown ? { ...last, number: update.number, isStale: true } : { ...last, isStale: true };
      if (answers.length > 0 || !requests.isAwaitingReply()) requests.sendOnceWatching();
      return;
    }
    if (connection.state !== "connected") return;
    // Tells listeners to read again whatever they follow by events.
    if (!follows || !wasConnected) events.emit("change", { what: "history" });
    for (const [name, event] of update.events) {
      const known = EVENT_NAMES.find((each) => each === name);
      if (known && EVENT_SCHEMAS[known].safeParse(event).success) events.emit<keyof AgentEvents>(known, event as never);
    }
    for (const result of update.results) if (result.client === client) calls.settle(result);
    if (calls.hasUnsent()) requests.send();
    // A whole state that another client asked for lacks the results that we missed.
    else if (!follows && answers.length === 0 && !calls.isEmpty()) requests.sendOnceWatching();
    changed.emit();
  }

  function listen(): () => void {
    const stop = port.listen({
      onMessage(text) {
        const update = parseUpdate(text);
        if (update) onUpdate(update);
      },
      onOpen: requests.sendOnceWatching,
      onClose: lose,
    });
    requests.send();
    return stop;
  }

  async function invoke(method: string, ...input: unknown[]): Promise<never> {
    if (isStopped) throw new DidactylError("stopped", "The connection was ended. Make a new one.");
    if (!stopHearing) throw new DidactylError("not_started", "Call start() first, and wait for it.");
    if (connection.state === "refused") throw new DidactylError("refused", connection.reason ?? "");
    const result = calls.add(method, input);
    requests.send();
    return result as never;
  }

  const ask: Agent["ask"] = async (text, given = {}) => {
    const { id = newId(), ...rest } = checkAsk(text, given);
    const abort = (): Promise<never> => invoke("abort", { id, thread: rest.thread });
    if (given.signal?.aborted) return abort();
    // If the stop cannot be delivered, the message's own call fails too, or an older agent answers it.
    const stopListening = given.signal && onAbort(given.signal, () => void abort().catch(() => {}));
    return invoke(Object.values(rest).some(Boolean) ? "askWith" : "ask", text, { ...rest, id }).finally(stopListening);
  };

  function current(): State {
    if (state) return state;
    throw new DidactylError("not_started", "Call start() first, and wait for it.");
  }

  return {
    start: () =>
      new Promise((resolve, reject) => {
        const stopWaiting = changed.add(check);
        function check(): void {
          if (connection.state === "connecting") return;
          stopWaiting();
          if (connection.state === "connected") resolve();
          else reject(new DidactylError(connection.state, connection.reason ?? ""));
        }
        if (!isStopped) stopHearing ??= listen();
        check();
      }),
    async stop() {
      if (isStopped) return;
      isStopped = true;
      const leaving = requests.stop(connection.state === "connected");
      calls.failAll("stopped", "The connection was ended.");
      lose("The connection was ended.");
      await leaving;
      stopHearing?.();
    },
    invoke,
    on: events.on,
    onChange: changed.add,
    connection: () => connection,
    hasState: () => state !== undefined,
    refresh: (now) => stopHearing && (now ? requests.send() : requests.renew()),
    app: () => current().app,
    status: () => current().status,
    settings: () => current().settings,
    skills: () => current().skills,
    tools: () => current().tools,
    firings: () => current().firings,
    history(which) {
      const [name, { history, threads = [] }] = [threadIn(which), current()];
      return name === undefined ? history : threads.flatMap(({ thread, ...each }) => (thread === name ? each : []));
    },
    threads: () => union(current().threads?.map(({ thread }) => thread)),
    ask,
    ...answersBy(ask),
    call: (...input) => invoke("call", ...input),
    command: (line) => invoke("command", line),
    fire: (d, body) => invoke("fire", d, body),
    takeOver: () => invoke("takeOver"),
    handBack: () => invoke("handBack"),
    configure: (change) => invoke("configure", change),
    preview: (...input) => invoke("preview", ...input),
    importSkill: (folder) => invoke("importSkill", folder),
    skillFiles: (skill) => invoke("skillFiles", skill),
    tryModel: (llm) => invoke("tryModel", llm),
    listModels: (llm) => invoke("listModels", llm),
    listProviders: (address) => invoke("listProviders", address),
  };
}
