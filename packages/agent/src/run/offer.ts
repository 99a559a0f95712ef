import { type Message, type Registry, type Standing, type Tool, whyClosed } from "@didactyl/core";
import { parseJson } from "@didactyl/nostr";
import * as z from "zod";

const listedSchema = z.object({ group: z.string().trim().toLowerCase() });

/** The tools of an agent, and how many of them a request carries. */
export interface Toolbox {
  registry: Registry;
  /** One line for each group. */
  groups: Map<string, string>;
  offer: "core" | "all";
  /** Whether the tools that load on demand are in the registry. */
  isWhole(): boolean;
  /** Loads those. After a failure, the next call tries again. */
  load(): Promise<void>;
}

type Access = Pick<Standing, "origin" | "grant">;

const isCore = ({ group, core }: Tool): boolean => !group || core === true;
const usable = ({ registry }: Toolbox, access: Access): Tool[] =>
  registry.all().filter((tool) => !whyClosed(tool, access));

/** A group stays loaded for as long as the call that loaded it is in the thread. */
export function offeredTools(toolbox: Toolbox, access: Access, messages: Message[]): Tool[] {
  const tools = usable(toolbox, access);
  if (toolbox.offer === "all" || access.grant) return tools;
  const loaded = new Set<string | undefined>();
  for (const message of messages) {
    if (message.role !== "assistant" || !message.calls) continue;
    for (const call of message.calls) {
      if (call.name === "tool_list") loaded.add(listedSchema.safeParse(parseJson(call.arguments)).data?.group);
    }
  }
  return tools.filter((tool) => isCore(tool) || loaded.has(tool.group?.toLowerCase()));
}

/** Tells the model of the groups that a request leaves out. */
export function toolIndex(toolbox: Toolbox, access: Access): string {
  if (toolbox.offer === "all" || access.grant) return "";
  const groups = new Set(usable(toolbox, access).flatMap((tool) => (isCore(tool) ? [] : (tool.group ?? []))));
  const entries = [...groups].map((name) =>
    toolbox.groups.has(name) ? `${name} (${toolbox.groups.get(name)})` : name,
  );
  return entries.length > 0 ? `More tools: call tool_list with a group to load it. Groups: ${entries.join("; ")}.` : "";
}
