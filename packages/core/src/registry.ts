import { DidactylError } from "@didactyl/util";
import { defineTool, specOf, type Tool } from "./tool.ts";

export interface Registry {
  all(): Tool[];
  /** By name or alias. */
  find(name: string): Tool | undefined;
  /** Throws, and adds none, if a tool is malformed or a name is taken. `dropped` names tools that go at once. */
  add(tools: Tool[], dropped?: string[]): void;
}

/**
 * An empty set of tools, in which every name and alias is unique.
 *
 * @example
 * const registry = createToolRegistry();
 * registry.add([httpFetchTool(fetch)]);
 * const tool = registry.find("local_http_fetch");
 */
export function createToolRegistry(): Registry {
  const tools: Tool[] = [];
  const byName = new Map<string, Tool>();
  return {
    all: () => tools,
    find: (name) => byName.get(name),
    add(given, dropped = []) {
      const isKept = (tool?: Tool): boolean => tool !== undefined && !dropped.includes(tool.name);
      const added = given.map((tool) => defineTool(tool));
      const named = new Map<string, Tool>();
      for (const tool of added) {
        specOf(tool);
        for (const name of [tool.name, ...(tool.aliases ?? [])]) {
          if (isKept(byName.get(name)) || named.has(name)) {
            throw new DidactylError("bad_tool", `Two tools are called ${name}. Rename one of them.`);
          }
          named.set(name, tool);
        }
      }
      tools.splice(0, tools.length, ...tools.filter(isKept), ...added);
      for (const [name, tool] of byName) if (!isKept(tool)) byName.delete(name);
      for (const [name, tool] of named) byName.set(name, tool);
    },
  };
}

/** @deprecated Use `createToolRegistry`. */
export const toolRegistry = createToolRegistry;
