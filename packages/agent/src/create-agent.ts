import { DidactylError, parseJson } from "@didactyl/util";
import * as z from "zod";
import type { Agent, AgentOptions } from "./agent.ts";
import { answersBy } from "./asking.ts";
import { parseCommand } from "./commands/parse.ts";
import { createEvents } from "./events.ts";
import { createLifecycle } from "./lifecycle.ts";
import { checkOptions } from "./options.ts";
import { type StartedAgent, startAgent } from "./start-agent.ts";

const resultSchema = z.looseObject({ success: z.boolean(), error: z.string().optional().catch(undefined) });
const ASKED = "Not done yet: the admin has been asked, and it runs if they approve. Do not call it again.";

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
  const { start, stop, started, running } = createLifecycle<StartedAgent>(
    events.emit,
    (onStop) => startAgent(options, events, onStop),
    ({ offerOverNostr }, onStop) => options.remote && options.signer.nip44 && onStop(offerOverNostr(agent)),
  );
  const ask: Agent["ask"] = async (text, given) => running().api.ask(text, given);
  const modelChecks = (): Promise<typeof import("./models/checks.ts")> => import("./models/checks.ts");

  const agent: Agent = {
    start,
    stop,
    on: events.on,
    status: () => started().status(),
    skills: () => started().skills(),
    importSkill: async (folder) => started().importSkill(folder),
    skillFiles: async (skill) => started().skillFiles(skill),
    tools: () => started().tools(),
    firings: () => started().firings(),
    history: (which) => started().history(which),
    threads: () => started().threads(),
    preview: async (text, skill) => started().preview(text, skill),
    fire: async (d, body) => started().fire(d, body),
    settings: () => started().settings(),
    configure: async (change) => started().configure(change),
    takeOver: async () => started().takeOver(),
    handBack: async () => started().handBack(),
    tryModel: async (llm) => (await modelChecks()).tryChange(agent, llm, options.modelFetch),
    listModels: async (llm) => (await modelChecks()).listAfterChange(agent, llm, options.modelFetch),
    listProviders: async (address) => started().listProviders(address),
    ask,
    ...answersBy(ask),
    async command(text) {
      if (!parseCommand(text)) throw new DidactylError("bad_command", "A command starts with a slash, as /help does.");
      return running().api.submit({ text, isAside: true });
    },
    async call(name, input = {}) {
      const toolCall = { name, arguments: JSON.stringify(input) };
      // The text is only for the `message` event. It is never parsed.
      const { text, approval } = await running().api.submit({
        text: `/${name} ${toolCall.arguments}`,
        toolCall,
        isAside: true,
      });
      if (approval) return { success: false, error: ASKED, approval };
      return resultSchema.safeParse(parseJson(text)).data ?? { success: false, error: text };
    },
  };
  return agent;
}
