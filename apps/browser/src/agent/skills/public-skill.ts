import type { SkillState } from "@didactyl/agent";
import { declaredIn } from "@didactyl/skills";
import * as z from "zod";
import { readTool } from "../read-tool.ts";
import type { View } from "../view.ts";

export const hitSchema = z.object({
  address: z.string(),
  d: z.string(),
  author: z.string(),
  description: z.string(),
  adoptions: z.number(),
});
export type Hit = z.output<typeof hitSchema>;

/** One version of someone else's skill, in full. */
export interface SkillVersion
  extends Pick<SkillState, "content" | "description" | "offered" | "triggers" | "tools" | "llm"> {
  id: string;
}

const eventsSchema = z.object({
  events: z.array(
    z.object({
      id: z.string(),
      d: z.string().optional(),
      content: z.string(),
      tags: z.array(z.array(z.string())).default([]),
      cut: z.boolean().optional(),
    }),
  ),
});

export async function readSkill(agent: View["agent"], { address, author, d }: Hit): Promise<SkillVersion> {
  const filter = { kinds: [Number.parseInt(address, 10)], authors: [author], "#d": [d] };
  const { events } = await readTool(agent, "nostr_query", { filter }, eventsSchema);
  const event = events.find((each) => each.d === d);
  if (!event) throw new Error("No relay has that skill now.");
  // What was cut could hide instructions or granted tools.
  if (event.cut) throw new Error(`It is too long to show here. Ask the agent in the chat to adopt ${address}.`);
  if (event.tags.some(([name]) => name?.endsWith("_bundle")))
    throw new Error(`It has files or more text than can be shown here. Ask the agent in the chat to adopt ${address}.`);
  const declared = declaredIn(event.tags);
  const description = event.tags.find(([name]) => name === "description")?.[1] ?? "";
  const offered = description !== "" && declared.triggers.length === 0;
  return { id: event.id, content: event.content, description, offered, ...declared };
}
