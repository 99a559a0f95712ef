import type { Registry, Tool, ToolSet } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import type { Skills } from "@didactyl/skills";
import type { Archive } from "../archive/archive.ts";
import type { Uses } from "../services.ts";
import { selfTools } from "./self.ts";

interface Parts extends Uses<"people"> {
  host: Host;
  skills: Skills;
  archive: Archive;
  modelTools: Tool[];
  agentAsk: Tool;
}

/** The tools that every agent has. */
export function builtInTools(
  { people, host, skills, archive, modelTools, agentAsk }: Parts,
  registry: Registry,
): ToolSet {
  const agents = { tools: [agentAsk], groups: { agents: "ask another agent" } };
  return {
    tools: [...selfTools({ pubkey: host.pubkey, people }, registry), ...modelTools],
    groups: { self: "identity, version", settings: "model" },
    async onDemand() {
      const { tools, groups } = (await import("@didactyl/skills/tools")).skillTools({ host, skills, tools: registry });
      const history = await archive.tools();
      return {
        ...history,
        tools: [...history.tools, ...tools, ...agents.tools],
        groups: { ...groups, ...agents.groups },
      };
    },
  };
}
