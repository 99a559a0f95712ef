import { connect } from "node:net";
import { connectAgent, type RemoteAgent } from "@didactyl/agent/remote";
import { systemClock, within } from "@didactyl/util";
import type { Home } from "../home/home.ts";
import { type RunInfo, readRunInfo } from "../home/running.ts";
import { linePort } from "./line-port.ts";
import { fitsSocket } from "./socket.ts";

const PATIENCE_MS = 8000;

export const notAnswering = ({ pid }: RunInfo): string =>
  `Process ${pid} holds the home but does not answer. Read its log, and restart it.`;

/**
 * The agent of the daemon that holds the home, to be stopped after use. Undefined if none answers. The run file is not
 * needed for a socket in the home, since a daemon on a full disk may have none.
 */
export async function connectDaemon(home: Home): Promise<RemoteAgent | undefined> {
  const address = readRunInfo(home)?.socket ?? home.socketFile;
  if (!fitsSocket(address)) return undefined;
  const agent = connectAgent(linePort(connect(address).on("error", () => {})));
  const connecting = agent.start().catch(() => {});
  await within(systemClock, PATIENCE_MS, connecting);
  if (agent.hasState()) return agent;
  await agent.stop();
  return undefined;
}
