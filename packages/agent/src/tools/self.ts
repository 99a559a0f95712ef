import { defineTool, type Tool } from "@didactyl/core";
import { npubEncode } from "nostr-tools/nip19";
import * as z from "zod";
import manifest from "../../package.json" with { type: "json" };
import type { Uses } from "../services.ts";
import type { Toolbox } from "./toolbox.ts";

export type Listed = Pick<Toolbox, "registry" | "notSetUp">;

export function selfTools({ pubkey, people }: Uses<"pubkey" | "people">, { registry, notSetUp }: Listed): Tool[] {
  const common = { effect: "none", reads: [] } satisfies Partial<Tool>;
  const groupOf = ({ group }: Tool): string => group?.toLowerCase() ?? "other";
  return [
    defineTool({
      ...common,
      name: "tool_list",
      description: "Load a group of tools. With none, name all, also those not set up.",
      input: z.object({ group: z.string().trim().toLowerCase().optional() }),
      run({ group }) {
        const tools = registry.all();
        const groups = [...new Set(tools.map(groupOf))];
        const namesIn = (each: string): string[] => tools.flatMap((tool) => (groupOf(tool) === each ? tool.name : []));
        const missing = notSetUp();
        if (!group) {
          const all = Object.fromEntries(groups.map((each) => [each, namesIn(each)]));
          return { groups: all, ...(missing.size > 0 && { not_set_up: Object.fromEntries(missing) }) };
        }
        // The next request carries the schemas, so names are enough here.
        if (groups.includes(group)) return { tools: namesIn(group), not_set_up: missing.get(group) };
        // "shell" is a fair guess at where local_shell_exec would be.
        const [, advice] = [...missing].find(([name]) => [name, ...name.split("_")].includes(group)) ?? [];
        throw new Error(advice ?? `There is no such group. Use one of: ${groups.join(", ")}.`);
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
