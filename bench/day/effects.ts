// What the agent has done, as seen from outside: on the relay, in its working directory, and through slash commands.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { unwrapEvent } from "nostr-tools/nip17";
import type { NostrEvent } from "nostr-tools/pure";
import * as z from "zod";
import type { RelayProcess } from "../lib/relay.ts";
import type { Chat } from "./chat.ts";
import { admin, agent, everyone } from "./world.ts";

const memories = z.object({ entries: z.array(z.object({ text: z.string() })) });
const tasks = z.object({ tasks: z.array(z.object({ text: z.string(), done: z.boolean() })) });
const skills = z.object({ skills: z.array(z.object({ d: z.string(), description: z.string().optional() })) });

const nameOf = (key?: string): string | undefined => everyone.find(({ pubkey }) => pubkey === key)?.name;

/** Gathers public events into `seen`. Call it after each request, since a relay drops a post that is deleted. */
export function gatherEvents(relay: RelayProcess, seen: Map<string, NostrEvent>): void {
  for (const event of relay.stored({ kinds: [1, 5, 7] })) seen.set(event.id, event);
}

function publicEffects(seen: Map<string, NostrEvent>): string[] {
  const own = [...seen.values()].filter(({ pubkey }) => pubkey === agent.pubkey);
  return own.map(({ kind, tags, content }) => {
    const target = seen.get(tags.findLast(([name]) => name === "e")?.[1] ?? "");
    if (kind === 5) return `deletion: ${target?.content}`;
    if (kind === 7) return `reaction to ${nameOf(target?.pubkey)}: ${content}`;
    return target ? `reply to ${nameOf(target.pubkey)}: ${content}` : `post: ${content}`;
  });
}

/** One line for each effect. The commands join the thread, so this is for the end of the day. */
export async function effectsOf(
  relay: RelayProcess,
  seen: Map<string, NostrEvent>,
  chat: Chat,
  workspace: string,
): Promise<string[]> {
  const effects = publicEffects(seen);
  for (const { tags } of relay.stored({ kinds: [3], authors: [agent.pubkey] })) {
    effects.push(...tags.filter(([name]) => name === "p").map(([, key]) => `follow: ${nameOf(key)}`));
  }
  for (const { name, pubkey, secret } of everyone.filter((each) => each !== admin && each !== agent)) {
    const wraps = relay.stored({ kinds: [1059], "#p": [pubkey] });
    effects.push(...wraps.map((wrap) => `DM to ${name}: ${unwrapEvent(wrap, secret).content}`));
  }
  for (const file of readdirSync(workspace)) {
    const lines = readFileSync(join(workspace, file), "utf8").trim().split("\n");
    effects.push(...lines.map((line) => `${file}: ${line}`));
  }
  const { entries } = memories.parse(JSON.parse(await chat.command("/memory_recall {}")));
  effects.push(...entries.map(({ text }) => `memory: ${text}`));
  for (const { text, done } of tasks.parse(JSON.parse(await chat.command("/task_list {}"))).tasks) {
    effects.push(`task: ${text}`, ...(done ? [`done: ${text}`] : []));
  }
  for (const { d, description } of skills.parse(JSON.parse(await chat.command("/skill_list {}"))).skills) {
    effects.push(d.startsWith("reminder-") ? `reminder: ${description}` : `skill: ${d}`);
  }
  return effects;
}
