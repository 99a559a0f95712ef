import { setTimeout as sleep } from "node:timers/promises";
import type { Agent, ToolInfo } from "@didactyl/agent";
import { codeOf, DidactylError, keyedQueue } from "@didactyl/util";
import { closest } from "fastest-levenshtein";
import { withAgent } from "../control/with-agent.ts";
import type { Home } from "../home/home.ts";
import type { CallJudge } from "./judge.ts";
import { isServerGroup } from "./names.ts";

const BUSY_PATIENCE_MS = 30_000;

/** The agent's tools, as far as another program may use them. */
export interface Offer {
  tools: ToolInfo[];
  /** Throws if the call is refused. */
  call(name: string, input: object, signal: AbortSignal): ReturnType<Agent["call"]>;
  /** Resolves when no call is under way. */
  idle(): Promise<unknown>;
}

/** The offer is the same with or without a daemon, so tools that need one are left out, and those of its servers. */
const needsDaemon = ({ needs }: ToolInfo): boolean => needs.includes("running");
const ownTools = (agent: Agent): ToolInfo[] => agent.tools().filter(({ group }) => !isServerGroup(group));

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

/** Waits out a daemon that is starting or stopping. Work that has begun is never repeated. */
async function visit<Value>(home: Home, work: (agent: Agent, judge: CallJudge) => Promise<Value>): Promise<Value> {
  for (const deadline = Date.now() + BUSY_PATIENCE_MS; ; await sleep(200)) {
    let begun = false;
    try {
      return await withAgent(home, (agent, judge) => {
        begun = true;
        return work(agent, judge);
      });
    } catch (error) {
      if (begun || codeOf(error) !== "busy" || Date.now() > deadline) throw error;
    }
  }
}

/**
 * The agent is reached anew for each call. So a client that stays connected for days neither keeps the daemon from
 * starting nor is cut off when it restarts.
 */
export async function openOffer(home: Home, listedNames: string[]): Promise<Offer> {
  const queue = keyedQueue();
  const { all, judged } = await visit(home, async (agent, judge) => ({
    all: ownTools(agent),
    judged: new Set(await judge.judgedTools()),
  }));
  const onlyReads = async (judge: CallJudge, { name, effect }: ToolInfo, input: object): Promise<boolean> =>
    judged.has(name) ? judge.onlyReads(name, input) : effect === "none";

  const listed = new Set(listedNames.map((name) => resolveListed(all, name)));
  const isPublicRead = (tool: ToolInfo): boolean =>
    tool.readOnly && !tool.reads.includes("private") && (tool.effect === "none" || judged.has(tool.name));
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
        visit(home, async (agent, judge) => {
          // After a restart with another config, the name may be that of a server's tool.
          if (!ownTools(agent).some((each) => each.name === tool.name))
            throw new DidactylError("no_tool", `The agent no longer has ${tool.name}.`);
          if (tool.readOnly && !(await onlyReads(judge, tool, input)))
            throw refusal(`This call of ${name} does more than read.`);
          signal.throwIfAborted();
          // A question is for the admin, so the client is not given its code.
          const { approval: _, ...result } = await agent.call(tool.name, input);
          return result;
        }),
      );
    },
  };
}
