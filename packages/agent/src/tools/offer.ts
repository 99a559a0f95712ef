import { type GateContext, type Step, specOf, type Tool, tokensOfRequest, whyClosed } from "@didactyl/core";
import { parseJson } from "@didactyl/util";
import * as z from "zod";
import { toolTokens } from "../prompt/sizes.ts";
import type { Toolbox } from "./toolbox.ts";

const listedSchema = z.object({ group: z.string().trim().toLowerCase() });

type Access = Pick<GateContext, "origin" | "grant">;

const isCore = ({ group, core }: Tool): boolean => !group || (typeof core === "function" ? core() : core === true);
const usable = ({ registry }: Toolbox, access: Access): Tool[] =>
  registry.all().filter((tool) => !whyClosed(tool, access));

const sizeOf = (tools: Tool[]): number => tokensOfRequest({ tools: tools.map(specOf) });
/** Without `tool_list`, no group could be loaded later. */
const offersAll = ({ offer, registry }: Toolbox, access: Access, tools: Tool[], room?: number): boolean =>
  access.grant !== undefined || !registry.find("tool_list") || (offer === "all" && sizeOf(tools) <= toolTokens(room));

/** The groups that `tool_list` loaded in these exchanges, once for each time. */
function loadedGroups(exchanges: { steps: Step[] }[]): string[] {
  const loaded: string[] = [];
  for (const { steps } of exchanges) {
    for (const step of steps) {
      if (step.role !== "assistant" || !step.calls) continue;
      for (const call of step.calls) {
        const group = call.name === "tool_list" && listedSchema.safeParse(parseJson(call.arguments)).data?.group;
        if (group) loaded.push(group);
      }
    }
  }
  return loaded;
}

/**
 * The core tools, then each group in the order of loading, so that the list only grows at its end. A group stays for
 * as long as the call that loaded it is in the thread. In a small window, those loaded longest ago make room.
 */
export function offeredTools(toolbox: Toolbox, access: Access, exchanges: { steps: Step[] }[], room?: number): Tool[] {
  const tools = usable(toolbox, access);
  if (offersAll(toolbox, access, tools, room)) return tools;
  const inGroup = (name: string): Tool[] => tools.filter((tool) => !isCore(tool) && tool.group?.toLowerCase() === name);
  const core = tools.filter(isCore);
  const loaded = loadedGroups(exchanges);
  const kept = new Set<string>();
  let left = toolTokens(room) - sizeOf(core);
  for (const name of new Set(loaded.toReversed())) {
    left -= sizeOf(inGroup(name));
    if (left >= 0 || kept.size === 0) kept.add(name);
  }
  return [...core, ...[...new Set(loaded)].filter((name) => kept.has(name)).flatMap(inGroup)];
}

/** Tells the model of the groups that a request leaves out, apart from those that are not set up. */
export function toolIndex(toolbox: Toolbox, access: Access, room?: number): string {
  const tools = usable(toolbox, access);
  if (offersAll(toolbox, access, tools, room)) return "";
  const groups = new Set(tools.flatMap((tool) => (isCore(tool) ? [] : (tool.group ?? []))));
  for (const name of toolbox.notSetUp().keys()) groups.delete(name);
  const entries = [...groups].map((name) =>
    toolbox.groups.has(name) ? `${name} (${toolbox.groups.get(name)})` : name,
  );
  return entries.length > 0 ? `More tools: load a group with tool_list: ${entries.join("; ")}.` : "";
}
