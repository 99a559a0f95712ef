import type { SkillState } from "@didactyl/agent";
import { declaredIn } from "@didactyl/skills";
import * as z from "zod";
import { callTool } from "../requests.ts";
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
export interface SkillVersion extends Pick<SkillState, "content" | "triggers" | "tools" | "llm"> {
  id: string;
}

/**
 * nostr_query shortens tags to this many values. A skill with such a tag is not shown, as it could hide granted tools.
 */
const TAG_VALUES_SHOWN = 5;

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
  const { events } = eventsSchema.parse(await callTool(agent, "nostr_query", { filter }));
  const event = events.find((each) => each.d === d);
  if (!event) throw new Error("No relay has that skill now.");
  if (event.cut || event.tags.some((tag) => tag.length >= TAG_VALUES_SHOWN))
    throw new Error(`It is too long to show here. Ask the agent in the chat to adopt ${address}.`);
  return { id: event.id, content: event.content, ...declaredIn(event.tags) };
}
