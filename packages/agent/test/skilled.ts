import { memoryStorage } from "@didactyl/nostr";
import { loadCron } from "@didactyl/skills";
import "../../skills/src/tools/when.ts";
import { typed, type World } from "./world.ts";

// Loading the parsers takes real time, during which the fake clock would race ahead.
await loadCron("@daily", "UTC");

export const MINUTE_MS = 60_000;
export const MENTIONS = { trigger: "nostr-subscription", filter: { kinds: [1], "#p": ["me"] } };

/** Calls a tool as the admin would, by slash command, and gives the answer. */
export async function use(w: World, tool: string, input: object) {
  return (await w.ask(`/${tool} ${JSON.stringify(input)}`)).text;
}

export async function learn(w: World, d: string, fields: object = {}) {
  const answer = await use(w, "skill_create", { d, content: `Text of ${d}.`, ...fields });
  if (!answer.includes(`${w.pubkey}:${d}`)) throw new Error(answer);
  return answer;
}

/** Publishes with the agent's key, as another runtime would. */
export async function plant(w: World, kind: number, tags: string[][], content = "") {
  await w.clock.advance(2000);
  w.relay.put(await w.signer.signEvent({ kind, tags, content, created_at: w.now() }));
  await w.clock.advance(1000);
}

export async function restart(w: World, options: Parameters<World["start"]>[0] = {}, downMs = 2000) {
  await w.stop();
  await w.clock.advance(downMs);
  await w.start(options);
  await w.clock.advance(1000);
}

/** Starts again in an empty home. */
export function move(w: World, options: Parameters<World["start"]>[0] = {}, downMs = 2000) {
  w.storage = memoryStorage();
  return restart(w, options, downMs);
}

export const systemOf = async (w: World, text = "Hi") => (await w.settle(w.agent.preview(text))).system;
export const told = (w: World) => w.admin.inbox.map(({ text }) => text);
export const payloads = (w: World) => w.model.requests.map(({ messages }) => typed(messages[1]));
export const statuses = (w: World) => w.agent.firings().map(({ status }) => status);
