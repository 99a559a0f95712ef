import { type Agent, type AskOptions, answersBy } from "@didactyl/agent";
import { codeOf } from "@didactyl/util";
import type { Session } from "../session.ts";
import type { ClickResult, PendingClick } from "./clicks.ts";

/** The agent of this browser, with what the page adds to it. It runs in this tab or in another. */
export interface PageAgent extends Omit<Agent, "start"> {
  clicks(): PendingClick[];
  settleClick(id: string, result: ClickResult): Promise<unknown>;
}

export interface Replaceable {
  /** Stands for whichever is current. */
  agent: PageAgent;
  /** Until `next` is there, calls wait for it and the getters read the last one. If it rejects, the last one stays. */
  replace(next: Promise<PageAgent>): Promise<void>;
}

type Listen = (agent: Session["agent"]) => () => void;

/** An agent that can be swapped under its users, as at a restart. Their listeners carry over. */
export function replaceable(first: PageAgent): Replaceable {
  const listening = new Map<Listen, () => void>();
  let current = first;
  let ready = Promise.resolve(first);

  async function ask(text: string, given?: AskOptions): ReturnType<Agent["ask"]> {
    const options = { ...given, id: given?.id ?? crypto.randomUUID() };
    try {
      return await (await ready).ask(text, options);
    } catch (error) {
      if (!["stopped", "unreachable"].includes(codeOf(error) ?? "")) throw error;
      // The next agent has the same journal, so with the same id the message is not run twice.
      return (await ready).ask(text, options);
    }
  }

  return {
    async replace(next) {
      ready = next.then(
        (agent) => {
          current = agent;
          for (const [listen, end] of listening) {
            end();
            listening.set(listen, listen(agent));
          }
          return agent;
        },
        () => current,
      );
      await Promise.all([ready, next]);
    },
    agent: {
      on(name, listener) {
        const listen: Listen = (agent) => agent.on(name, listener);
        listening.set(listen, listen(current));
        return () => {
          listening.get(listen)?.();
          listening.delete(listen);
        };
      },
      status: () => current.status(),
      settings: () => current.settings(),
      skills: () => current.skills(),
      tools: () => current.tools(),
      firings: () => current.firings(),
      history: (which) => current.history(which),
      threads: () => current.threads(),
      clicks: () => current.clicks(),
      ask,
      ...answersBy(ask),
      call: async (...input) => (await ready).call(...input),
      command: async (line) => (await ready).command(line),
      fire: async (...input) => (await ready).fire(...input),
      preview: async (...input) => (await ready).preview(...input),
      importSkill: async (folder) => (await ready).importSkill(folder),
      skillFiles: async (skill) => (await ready).skillFiles(skill),
      configure: async (change) => (await ready).configure(change),
      tryModel: async (llm) => (await ready).tryModel(llm),
      listModels: async (llm) => (await ready).listModels(llm),
      listProviders: async (address) => (await ready).listProviders(address),
      takeOver: async () => (await ready).takeOver(),
      handBack: async () => (await ready).handBack(),
      stop: async () => (await ready).stop(),
      settleClick: async (...input) => (await ready).settleClick(...input),
    },
  };
}
