import { channelPort, serveAgent } from "@didactyl/agent/remote";
import type { Clock } from "@didactyl/util";
import * as z from "zod";
import type { PageAgent } from "../replaceable.ts";

const resultSchema = z.union([z.object({ error: z.string() }), z.object({ text: z.string().optional() })]);

/** Offers this tab's agent to the other tabs, for as long as it lives. */
export function serveTabs(agent: PageAgent, channel: BroadcastChannel, clock: Clock): void {
  serveAgent(agent, channelPort(channel), {
    clock,
    app: () => ({ clicks: agent.clicks() }),
    methods: {
      stop: agent.stop,
      settleClick: (id, result) => agent.settleClick(String(id), resultSchema.parse(result)),
    },
  });
}
