// Loaded now, or the fake clock would run on while a start waits for it.
import "@didactyl/skills/tools";
import "../../skills/src/bundles/lazy.ts";
import "../src/approvals/wording.ts";
import "../src/assistant/answering.ts";
import "../src/assistant/commands.ts";
import "../src/assistant/packs.ts";
import "../src/channels/rooms/group-tools.ts";
import "../src/channels/rooms/plan.ts";
import "../src/channels/rooms/rooms.ts";
import "../src/commands/built-in.ts";
import "../src/given-skills.ts";
import "../src/intake/refused.ts";
import "../src/jobs/jobs.ts";
import "../src/models/shared-spending.ts";
import "../src/tools/model.ts";
import "../src/tools/self.ts";
import "../src/triggers/extras.ts";
import "../src/triggers/subscriptions.ts";
import "../src/runs/answering.ts";
import "../src/archive/tools.ts";
import "../src/threads/summariser.ts";
import "../src/tools/agent-ask.ts";
import {
  type AgentOptions,
  type AssistantOptions,
  createAgent,
  createAssistant,
  defineTool,
  keySigner,
  relayPool,
} from "@didactyl/agent";
import { type Script, scriptedModel } from "@didactyl/core/testing";
import { memoryStorage } from "@didactyl/nostr";
import { fakeClock, memoryRelays, testPerson } from "@didactyl/nostr/testing";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { onTestFinished, vi } from "vitest";
import * as z from "zod";
import { curve } from "../../../apps/daemon/src/curve.ts";

export const HOUR_MS = 3_600_000;

/** One test's surroundings: a fake clock, a relay in memory, an admin, a scripted model and a key for the agent. */
export function world(script: Script = [], startMs?: number) {
  const clock = fakeClock(startMs);
  const network = memoryRelays({ clock });
  const relay = network.add();
  const secret = generateSecretKey();
  const pubkey = getPublicKey(secret);
  const person = () => testPerson(relay, { clock, curve });

  /** Moves the clock on until the promise settles. */
  async function settle<Value>(work: Promise<Value>): Promise<Value> {
    let done = false;
    const watched = work.finally(() => {
      done = true;
    });
    watched.catch(() => {});
    await clock.advance(0);
    for (let step = 0; !done; step++) {
      if (step > 3000) throw new Error("Nothing came of it in five minutes.");
      // Code loads in real time, in which the fake clock would run past a tool's deadline.
      if (step % 20 === 10) await vi.dynamicImportSettled();
      await clock.advance(100);
    }
    return watched;
  }

  const w = {
    clock,
    network,
    relay,
    secret,
    pubkey,
    person,
    settle,
    signer: keySigner(secret, { curve }),
    admin: person(),
    model: scriptedModel(script),
    storage: memoryStorage(),
    warnings: [] as { code: string; message: string }[],
    agent: undefined as unknown as ReturnType<typeof createAgent>,
    now: () => Math.floor(clock.now() / 1000),

    async start(options: Partial<AgentOptions> = {}) {
      const agent = createAgent({
        signer: w.signer,
        transport: relayPool([relay.url], { WebSocket: network.WebSocket, clock }),
        admin: w.admin.pubkey,
        model: w.model,
        storage: w.storage,
        // Renewing a presence record through days of fake time would take seconds of real time.
        role: "sole",
        overrides: { timezone: "UTC" },
        clock,
        curve,
        ...options,
      });
      agent.on("warning", (warning) => w.warnings.push(warning));
      onTestFinished(() => settle(agent.stop()));
      w.agent = agent;
      await settle(agent.start());
      return agent;
    },
    /** An assistant on the same clock, model and storage. */
    async startAssistant(options: Partial<AssistantOptions> = {}) {
      const assistant = createAssistant({
        model: w.model,
        storage: w.storage,
        timezone: "UTC",
        clock,
        curve,
        ...options,
      });
      assistant.on("warning", (warning) => w.warnings.push(warning));
      onTestFinished(() => settle(assistant.stop()));
      await settle(assistant.start());
      return assistant;
    },
    stop: () => settle(w.agent.stop()),
    ask: (text: string) => settle(w.agent.ask(text)),

    /** Sends a DM, lets a second pass, and gives the texts that came back meanwhile. */
    async say(text: string, from = w.admin, protocol: "nip04" | "nip17" = "nip04") {
      const before = from.inbox.length;
      await from.send(pubkey, text, protocol);
      await clock.advance(1000);
      return from.inbox.slice(before).map((message) => message.text);
    },
    /** All that the model was last shown. */
    shown: () => JSON.stringify(w.model.requests.at(-1)?.messages),
    results: () =>
      (w.model.requests.at(-1)?.messages ?? []).flatMap((m) => (m.role === "tool" ? [JSON.parse(m.content)] : [])),
  };
  return w;
}

export type World = ReturnType<typeof world>;

/** A tool that notes its calls. */
export function spy(name: string, overrides: Partial<Parameters<typeof defineTool>[0]> = {}) {
  const calls: unknown[] = [];
  const tool = defineTool({
    name,
    description: name,
    effect: "none",
    reads: [],
    input: z.looseObject({}),
    ...overrides,
    run(input, call) {
      calls.push(input);
      return overrides.run ? overrides.run(input, call) : "ok";
    },
  });
  return Object.assign(tool, { calls });
}

/** A message without the `<context>` block that the agent puts ahead of it. */
export const typed = (message?: { content: string }) =>
  message?.content.replace(/^<context>.*?<\/context>\n\n/s, "") ?? "";
export const after = <Move>(w: World, ms: number, move: Move) =>
  new Promise<Move>((resolve) => w.clock.after(ms, () => resolve(move)));
export const never = () => new Promise<never>(() => {});
export const codeIn = (question = "") => /\/approve (\w+)/.exec(question)?.[1];
