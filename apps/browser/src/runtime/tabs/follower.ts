import { channelPort, connectAgent, type Port } from "@didactyl/agent/remote";
import { DidactylError } from "@didactyl/util";
import * as z from "zod";
import type { PageAgent } from "../replaceable.ts";
import type { Announcement } from "./share.ts";

/** The patience is long, since the next leader may be waiting for its signer. */
const TIMING = { gatherMs: 0, pushMs: 50, renewMs: 30_000, patienceMs: 20_000 };
const NO_ANSWER = "The agent runs in another tab of this browser, which does not answer. Reload or close that tab.";

const gestureSchema = z.union([
  z.object({ type: z.literal("open"), url: z.string() }),
  z.object({ type: z.literal("copy"), text: z.string() }),
  z.object({ type: z.enum(["paste", "pick-folder", "allow-folder"]) }),
]);
const appSchema = z.object({
  clicks: z.array(z.object({ id: z.string(), label: z.string(), gesture: gestureSchema })),
});

/** The agent as seen from a tab that does not run it. */
export interface Follower {
  agent: PageAgent;
  /** Resolves once a leader has answered, and rejects if none does. */
  connected: Promise<void>;
  /** Ends the following, and fails the calls that are open. */
  leave(): Promise<void>;
}

export function followLeader(channel: BroadcastChannel, onChange: () => void): Follower {
  const { send, listen } = channelPort(channel);
  const port: Port = {
    send,
    timing: TIMING,
    listen(listener) {
      channel.addEventListener("message", ({ data }: MessageEvent<Partial<Announcement>>) => {
        if (data.leader === "starting" && remote.hasState()) listener.onClose?.("The tab that ran the agent closed.");
        // A leader begins to serve when it is first asked, so that request is lost.
        if (data.leader) listener.onOpen?.();
      });
      return listen(listener);
    },
  };
  const remote = connectAgent(port);
  remote.onChange(onChange);
  return {
    leave: remote.stop,
    connected: remote.start().catch(() => Promise.reject(new DidactylError("unreachable", NO_ANSWER))),
    agent: {
      ...remote,
      stop: async () => void (await remote.invoke("stop")),
      clicks: () => appSchema.safeParse(remote.app()).data?.clicks ?? [],
      settleClick: (...input) => remote.invoke("settleClick", ...input),
    },
  };
}
