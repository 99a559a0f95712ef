import type { ToolSet } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import type { Skills } from "@didactyl/skills";
import type { Archive } from "../archive/archive.ts";
import type { RoomsOnDemand } from "../channels/rooms/on-demand.ts";
import type { JobsOnDemand } from "../jobs/on-demand.ts";
import type { Models } from "../models/models.ts";
import type { Uses } from "../services.ts";
import type { ExtrasOnDemand } from "../triggers/on-demand.ts";
import type { agentAskTool } from "./agent-ask.ts";
import type { Listed } from "./self.ts";

interface Parts extends Uses<"people" | "settings"> {
  host: Host;
  skills: Skills;
  archive: Archive;
  models: Models;
  jobs: JobsOnDemand;
  extras: ExtrasOnDemand;
  rooms: Pick<RoomsOnDemand, "load">;
  agentAsk: Parameters<typeof agentAskTool>[0];
}

/** The agent's own tools, as far as the option `builtInTools` keeps them. */
export function builtInTools(parts: Parts, listed: Listed, kept: boolean | string[] = true): ToolSet {
  if (kept === false) return { tools: [] };
  const all = allTools(parts, listed);
  if (kept === true) return all;
  return {
    ...all,
    async onDemand() {
      const set = await all.onDemand();
      const unknown = kept.filter((name) => !set.tools.some((tool) => tool.name === name));
      if (unknown.length > 0) parts.host.warn("tools", `builtInTools: there is no ${unknown.join(", no ")}.`);
      return { ...set, tools: set.tools.filter(({ name }) => kept.includes(name)) };
    },
  };
}

function allTools(
  { people, host, skills, archive, settings, models, agentAsk, jobs, extras, rooms }: Parts,
  listed: Listed,
): ToolSet & Required<Pick<ToolSet, "onDemand">> {
  const { registry } = listed;
  return {
    tools: [],
    groups: { self: "identity, version", settings: "model" },
    async onDemand() {
      const { tools, groups } = (await import("@didactyl/skills/tools")).skillTools({ host, skills, tools: registry });
      const self = (await import("./self.ts")).selfTools({ pubkey: host.pubkey, people }, listed);
      const choosing = (await import("./model.ts")).modelTools(settings, models);
      const history = await archive.tools();
      const asking = (await import("./agent-ask.ts")).agentAskTool(agentAsk);
      const [{ tool: job }, { state }] = await Promise.all([jobs.load(), extras.load()]);
      const joining = (await import("../channels/rooms/group-tools.ts")).groupTools(rooms);
      return {
        ...history,
        tools: [...self, ...choosing, ...history.tools, ...tools, state.tool, asking, job, ...joining],
        groups: { ...groups, agents: "ask another agent", jobs: "long work in the background", chats: "join, leave" },
      };
    },
  };
}
