// The threads that an app names with `ask`. Each is a conversation of the admin's, kept in local storage alone.
import type { InRun } from "../agent.ts";
import { ADMIN, type Run } from "../runs/schema.ts";

export const NAMED = `${ADMIN}:thread:`;

/** The name is encoded, since it becomes part of storage keys. Without one, this is the admin's main conversation. */
export const conversationFor = (thread?: string): string =>
  thread === undefined ? ADMIN : NAMED + encodeURIComponent(thread);

export const threadOf = (conversation: string): string | undefined =>
  conversation.startsWith(NAMED) ? decodeURIComponent(conversation.slice(NAMED.length)) : undefined;

/** Where a run's events belong. */
export function inRun({ id, conversation }: Pick<Run, "id" | "conversation">): InRun {
  const thread = threadOf(conversation);
  return { run: id, conversation, ...(thread && { thread }) };
}
