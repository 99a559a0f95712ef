import { DidactylError, messageOf, parseJson } from "@didactyl/util";
import * as z from "zod";
import type { Agent, AgentOptions } from "./agent.ts";
import { stoppedError } from "./channels/api.ts";
import { parseCommand } from "./commands/parse.ts";
import { createEvents } from "./events.ts";
import { checkOptions } from "./options.ts";
import { type StartedAgent, startAgent } from "./start-agent.ts";

const resultSchema = z.looseObject({ success: z.boolean(), error: z.string().optional().catch(undefined) });

/**
 * Makes an agent. Nothing is contacted until `start`. An agent starts once: make another to start again.
 *
 * @example
 * const agent = createAgent({ signer: keySigner(nsec), transport: relayPool(urls, { WebSocket }), admin: npub, model });
 * await agent.start();
 * console.log((await agent.ask("Hello")).text);
 * await agent.stop();
 */
export function createAgent(given: AgentOptions): Agent {
  const options = checkOptions(given);
  const events = createEvents();
  const cleanups: (() => unknown)[] = [];
  let starting: Promise<void> | undefined;
  let stopping: Promise<void> | undefined;
  let started: StartedAgent | undefined;

  function running(): StartedAgent {
    if (started) return started;
    throw new DidactylError("not_started", "Call start() first, and wait for it.");
  }

  async function cleanUp(): Promise<void> {
    for (const cleanup of cleanups.splice(0).reverse()) {
      try {
        await cleanup();
      } catch (error) {
        events.emit("warning", { code: "stop", message: messageOf(error) });
      }
    }
  }

  async function start(): Promise<void> {
    try {
      started = await startAgent(options, events, (cleanup) => void cleanups.push(cleanup));
      if (options.remote && options.signer.nip44) cleanups.push(started.offerOverNostr(agent));
    } catch (error) {
      await cleanUp();
      throw error;
    }
  }

  const submit: StartedAgent["submit"] = async (message) => {
    if (stopping) throw stoppedError();
    return running().submit(message);
  };

  const modelChecks = (): Promise<typeof import("./models/checks.ts")> => import("./models/checks.ts");

  const agent: Agent = {
    async start() {
      if (stopping) throw stoppedError();
      starting ??= start();
      await starting;
    },
    async stop() {
      stopping ??= (starting ?? Promise.resolve()).then(cleanUp, () => {});
      await stopping;
    },
    on: events.on,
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
    handBack: async () => running().handBack(),
    tryModel: async (llm) => (await modelChecks()).tryChange(agent, llm, options.modelFetch),
    listModels: async (llm) => (await modelChecks()).listAfterChange(agent, llm, options.modelFetch),
    ask: (text, { id } = {}) => submit({ text, callersId: id }),
    async command(text) {
      if (!parseCommand(text)) throw new DidactylError("bad_command", "A command starts with a slash, as /help does.");
      return submit({ text, isAside: true });
    },
    async call(name, input = {}) {
      const toolCall = { name, arguments: JSON.stringify(input) };
      // The text is only for the `message` event. It is never parsed.
      const { text } = await submit({ text: `/${name} ${toolCall.arguments}`, toolCall, isAside: true });
      return resultSchema.safeParse(parseJson(text)).data ?? { success: false, error: text };
    },
  };
  return agent;
}
