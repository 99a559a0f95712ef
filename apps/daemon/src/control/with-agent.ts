import type { Agent } from "@didactyl/agent";
import { DidactylError } from "@didactyl/util";
import { loadConfig } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import type { Home } from "../home/home.ts";
import { agentKey } from "../home/keys.ts";
import { type Claim, claimHome, readRunInfo } from "../home/running.ts";
import { createLog } from "../log.ts";
import type { CallJudge } from "../mcp/judge.ts";
import { requireAgent, usesBunker } from "../signer.ts";
import { commandLine, printErr } from "../terminal/text.ts";
import { connectDaemon, notAnswering } from "./connect.ts";
import { extrasOf } from "./extras.ts";

interface OpenAgent {
  agent: Agent;
  judge: CallJudge;
  stop(): Promise<void>;
}

async function openViewer(home: Home, { release }: Claim): Promise<OpenAgent> {
  const { startDaemon } = await import("../daemon.ts");
  const log = { ...createLog("pretty", printErr), info() {} };
  return startDaemon({ home, claim: { advertise() {}, release }, log, viewer: true });
}

async function openRunning(home: Home, config: Config): Promise<OpenAgent> {
  const meant = usesBunker(config.signer.bunker) ? undefined : (await agentKey(home)).npub;
  const agent = await connectDaemon(home);
  if (!agent) {
    const info = readRunInfo(home);
    throw new DidactylError(
      "busy",
      info ? notAnswering(info) : "This home is busy starting or importing. Try again soon.",
    );
  }
  const { npub } = agent.status();
  if (meant === undefined || meant === npub) return { agent, judge: extrasOf(agent).judge, stop: agent.stop };
  await agent.stop();
  throw new DidactylError("busy", `Another agent, ${npub}, is running in this home. Stop it first.`);
}

/**
 * Gives `work` the agent of a home. If a daemon runs there, it is that one's. Otherwise it runs in this process until
 * the work is done, as a viewer, which answers no DM and fires no trigger.
 */
export async function withAgent<Value>(
  home: Home,
  work: (agent: Agent, judge: CallJudge) => Value | Promise<Value>,
): Promise<Value> {
  const { config } = loadConfig(home);
  requireAgent(home, config, `make one with: ${commandLine("init", home)}`);
  const claim = claimHome(home);
  const { agent, judge, stop } = await (claim ? openViewer(home, claim) : openRunning(home, config));
  try {
    return await work(agent, judge);
  } finally {
    await stop();
  }
}
