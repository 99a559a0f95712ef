import { DidactylError, messageOf, parseJson, seconds, systemClock } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import { EventEmitter } from "eventemitter3";
import * as z from "zod";
import type { Agent, AgentOptions, Outcome } from "./agent.ts";
import type { Emit } from "./base.ts";
import { parseCommand } from "./commands/parse.ts";
import { type Started, startAgent } from "./compose.ts";
import { checkOptions } from "./options.ts";

const CALLS = "calls";
const resultSchema = z.looseObject({ success: z.boolean(), error: z.string().optional().catch(undefined) });

/** Makes an agent. Nothing is contacted until `start`. An agent starts once: make another to start again. */
export function createAgent(given: AgentOptions): Agent {
  const options = checkOptions(given);
  const emitter = new EventEmitter();
  const callers = new Map<string, { resolve(outcome: Outcome): void; reject(error: unknown): void }>();
  const undos: (() => unknown)[] = [];
  let starting: Promise<void> | undefined;
  let stopping: Promise<void> | undefined;
  let started: Started | undefined;

  const emit: Emit = (name, ...event) => void emitter.emit(name, ...event);
  const stoppedError = (): DidactylError => new DidactylError("stopped", "The agent was stopped. Make a new one.");

  function running(): Started {
    if (started) return started;
    throw new DidactylError("not_started", "Call start() first, and wait for it.");
  }

  async function undoAll(): Promise<void> {
    for (const undo of undos.splice(0).reverse()) {
      try {
        await undo();
      } catch (error) {
        emit("warning", { code: "stop", message: messageOf(error) });
      }
    }
    for (const { reject } of callers.values()) reject(stoppedError());
  }

  async function start(): Promise<void> {
    try {
      started = await startAgent(options, {
        emit,
        isStreamed: () => emitter.listenerCount("text") > 0,
        resolve: (message, outcome) => callers.get(message)?.resolve(outcome),
        onStop: (undo) => void undos.push(undo),
      });
    } catch (error) {
      await undoAll();
      throw error;
    }
  }

  async function submit(text: string, lane?: string): Promise<Outcome> {
    if (stopping) throw stoppedError();
    const { status, fromApi } = running();
    const id = bytesToHex(randomBytes(32));
    const asker = {
      id,
      from: status().admin ?? "",
      via: "api",
      createdAt: seconds(options.clock ?? systemClock),
    } as const;
    return new Promise<Outcome>((resolve, reject) => {
      callers.set(id, { resolve, reject });
      fromApi(asker, text, lane).catch(reject);
    }).finally(() => callers.delete(id));
  }

  return {
    async start() {
      if (stopping) throw stoppedError();
      starting ??= start();
      await starting;
    },
    async stop() {
      stopping ??= (starting ?? Promise.resolve()).then(undoAll, () => {});
      await stopping;
    },
    status: () => running().status(),
    skills: () => running().skills(),
    tools: () => running().tools(),
    firings: () => running().firings(),
    history: () => running().history(),
    preview: async (text, skill) => running().preview(text, skill),
    fire: async (d, body) => running().fire(d, body),
    settings: () => running().settings(),
    configure: async (change) => running().configure(change),
    takeOver: async () => running().takeOver(),
    ask: (text) => submit(text),
    async command(line) {
      if (!parseCommand(line)) throw new DidactylError("bad_command", "A command starts with a slash, as /help does.");
      return submit(line, CALLS);
    },
    async call(tool, input = {}) {
      const command = `/${tool} ${JSON.stringify(input)}`;
      if (parseCommand(command)?.word !== tool) return { success: false, error: "That is no tool's name." };
      const { text } = await submit(command, CALLS);
      return resultSchema.safeParse(parseJson(text)).data ?? { success: false, error: text };
    },
    on(name, listener) {
      // Events only report, so a listener that throws must not derail a run.
      const guarded = (event: never): void => {
        try {
          listener(event);
        } catch (error) {
          if (name !== "warning") emit("warning", { code: "listener", message: messageOf(error) });
        }
      };
      emitter.on(name, guarded as (event: unknown) => void);
      return () => void emitter.off(name, guarded as (event: unknown) => void);
    },
  };
}
