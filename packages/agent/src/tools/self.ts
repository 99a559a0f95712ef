import { defineTool, type Registry, type Tool } from "@didactyl/core";
import { npubEncode } from "nostr-tools/nip19";
import * as z from "zod";
import manifest from "../../package.json" with { type: "json" };
import type { Uses } from "../services.ts";

export function selfTools({ pubkey, people }: Uses<"pubkey" | "people">, registry: Registry): Tool[] {
  const common = { effect: "none", reads: [] } satisfies Partial<Tool>;
  const groupOf = ({ group }: Tool): string => group?.toLowerCase() ?? "other";
  return [
    defineTool({
      ...common,
      name: "tool_list",
      description: "Load a group of tools so that you can call them. Without a group, name every tool.",
      input: z.object({ group: z.string().trim().toLowerCase().optional() }),
      run({ group }) {
        const tools = registry.all();
        const groups = [...new Set(tools.map(groupOf))];
        const inGroup = (name: string): Tool[] => tools.filter((tool) => groupOf(tool) === name);
        if (!group)
          return { groups: Object.fromEntries(groups.map((each) => [each, inGroup(each).map(({ name }) => name)])) };
        if (!groups.includes(group)) throw new Error(`There is no such group. Use one of: ${groups.join(", ")}.`);
        return { tools: inGroup(group).map(({ name, description }) => ({ name, description })) };
      },
    }),
    defineTool({
      ...common,
      name: "agent_identity",
      description: "Your public key and your admin's.",
      group: "self",
      input: z.object({}),
      run() {
        const admin = people.admin();
        return { pubkey, npub: npubEncode(pubkey), admin: admin ? { pubkey: admin, npub: npubEncode(admin) } : null };
      },
    }),
    defineTool({
      ...common,
      name: "agent_version",
      description: "The name and version of the software that you run on.",
      group: "self",
      input: z.object({}),
      run: () => ({ name: "Didactyl", version: manifest.version }),
    }),
  ];
}
