import { setTimeout as sleep } from "node:timers/promises";
import type { Agent, ToolInfo } from "@didactyl/agent";
import { actionOf, parseArguments, type Tool } from "@didactyl/core";
import { codeOf, DidactylError, keyedQueue } from "@didactyl/util";
import { closest } from "fastest-levenshtein";
import type { Home } from "../home/home.ts";
import { withViewer } from "../skills/viewer.ts";

const BUSY_PATIENCE_MS = 30_000;

/** The agent's tools, as far as another program may use them. */
export interface Offer {
  tools: ToolInfo[];
  /** Throws if the call is refused. */
  call(name: string, input: object, signal: AbortSignal): ReturnType<Agent["call"]>;
  /** Resolves when no call is under way. */
  idle(): Promise<unknown>;
}

/** Offered tools run in a viewer, a short-lived copy of the agent, so those that need the running one are left out. */
const needsDaemon = ({ needs }: ToolInfo): boolean => needs.includes("running");

function resolveListed(all: ToolInfo[], typed: string): ToolInfo {
  const tool = all.find(({ name, aliases }) => [name, ...aliases].includes(typed));
  if (tool && !needsDaemon(tool)) return tool;
  const names = all.map(({ name }) => name);
  throw new DidactylError(
    "bad_config",
    tool
      ? `${typed} works only in the daemon itself. Take it out of mcp.offer and --offer.`
      : `There is no tool called ${typed} to offer. Did you mean ${closest(typed, names)}?`,
  );
}

/**
 * The agent is opened for each call and closed after it. So a client that stays connected for days neither keeps
 * the daemon from starting nor works on an old copy of its state.
 */
export async function openOffer(home: Home, listedNames: string[]): Promise<Offer> {
  const packed = new Map<string, Tool>();
  const queue = keyedQueue();

  async function visit<Value>(work: (agent: Agent) => Promise<Value>): Promise<Value> {
    for (const deadline = Date.now() + BUSY_PATIENCE_MS; ; await sleep(200)) {
      let begun = false;
      try {
        return await withViewer(
          home,
          ({ agent }) => {
            begun = true;
            return work(agent);
          },
          (tool) => packed.set(tool.name, tool),
        );
      } catch (error) {
        if (begun || codeOf(error) !== "busy" || Date.now() > deadline) throw error;
      }
    }
  }

  /** `agent.call` passes the gate as the admin's own command, so a tool that only often reads is judged here. */
  async function onlyReads({ name, effect }: ToolInfo, input: object): Promise<boolean> {
    const tool = packed.get(name);
    if (!tool) return effect === "none";
    const action = await actionOf(tool, parseArguments(tool, JSON.stringify(input)));
    return action.effect === "none" && !action.reaches?.length && !action.confirm;
  }

  const all = await visit(async (agent) => agent.tools());
  const listed = new Set(listedNames.map((name) => resolveListed(all, name)));
  const isPublicRead = (tool: ToolInfo): boolean =>
    tool.readOnly && !tool.reads.includes("private") && (tool.effect === "none" || packed.has(tool.name));
  // tool_list would describe tools that are not offered.
  const tools = all
    .filter((tool) => listed.has(tool) || (isPublicRead(tool) && !needsDaemon(tool) && tool.name !== "tool_list"))
    .map((tool) => ({ ...tool, readOnly: !listed.has(tool) || tool.effect === "none" }));

  return {
    tools,
    idle: queue.idle,
    async call(name, input, signal) {
      const refusal = (what: string): DidactylError =>
        new DidactylError("refused", `${what} The owner can list it in mcp.offer or after --offer.`);
      const tool = tools.find((each) => [each.name, ...each.aliases].includes(name));
      if (!tool) throw refusal(`${name.slice(0, 64)} is not offered.`);
      return queue.run("call", () =>
        visit(async (agent) => {
          if (tool.readOnly && !(await onlyReads(tool, input)))
            throw refusal(`This call of ${name} does more than read.`);
          signal.throwIfAborted();
          return agent.call(tool.name, input);
        }),
      );
    },
  };
}
