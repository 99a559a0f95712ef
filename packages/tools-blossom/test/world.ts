import { createAgent, relayPool } from "@didactyl/agent";
import { execute, parseArguments } from "@didactyl/core";
import { scriptedModel } from "@didactyl/core/testing";
import { systemClock } from "@didactyl/nostr";
import { memoryRelays, testPerson } from "@didactyl/nostr/testing";
import { expect, onTestFinished, vi } from "vitest";
import { blossomTools } from "../src/index.ts";
import { fileMessage } from "./files.ts";

export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

function memoryWorkspace(files) {
  return {
    async open(path) {
      if (path === "attachments") return { kind: "folder", names: [...files.keys()].map((each) => each.split("/")[1]) };
      const { bytes, size = bytes.length, modifiedAt } = files.get(path);
      return {
        kind: "file",
        size,
        modifiedAt,
        read: async (at, length) => bytes.subarray(at, at + length),
        close: async () => {},
      };
    },
    remove: async (path) => void files.delete(path),
    write: async (path, bytes, { foreign }) => void files.set(path, { bytes: Buffer.from(bytes), foreign }),
  };
}

/** An agent with the pack, a workspace and a relay in memory. `listed` goes into its kind 10063 list. */
export async function world(
  servers = [],
  { listed, hasInbox = true, clock = systemClock, model = scriptedModel(() => "Seen."), ...options } = {},
) {
  const network = memoryRelays();
  const relay = network.add();
  const [me, admin] = [testPerson(relay), testPerson(relay)];
  if (listed) await me.publish({ kind: 10063, tags: listed.map(({ url }) => ["server", url]) });
  if (hasInbox) await admin.publish({ kind: 10050, tags: [["relay", relay.url]] });
  const files = new Map();
  const outcomes = [];
  let pack = null;
  const agent = createAgent({
    model,
    signer: me.signer,
    admin: admin.pubkey,
    role: "sole",
    transport: relayPool([relay.url], { WebSocket: network.WebSocket }),
    overrides: { blossom: { servers: servers.map(({ url }) => url) } },
    tools: [(host) => (pack = blossomTools({ workspace: memoryWorkspace(files), ...options })({ ...host, clock }))],
  });
  agent.on("outcome", (outcome) => outcomes.push(outcome));
  onTestFinished(() => agent.stop());
  await agent.start();

  /** Passing the same `journal` twice resumes the call, as after a crash. */
  async function call(name, args = {}, journal = new Map()) {
    async function once(key, produce) {
      if (!journal.has(key)) journal.set(key, JSON.stringify(await produce()));
      return JSON.parse(journal.get(key));
    }
    const tool = pack.tools.find((each) => each.name === `blossom_${name}`);
    const { signal } = new AbortController();
    const execution = { clock, signal, once, maxOutputBytes: 65_536, labels: [], redact: (text) => text };
    const { content, labels } = await execute(tool, parseArguments(tool, JSON.stringify(args)), execution);
    return { ...JSON.parse(content), labels };
  }

  /** Sends text or a file as the admin. Gives what the model was shown, and the run's labels. */
  async function show(message) {
    outcomes.length = 0;
    if (typeof message === "string") await admin.send(me.pubkey, message);
    else relay.put(await fileMessage(admin, me.pubkey, message));
    await eventually(() => expect(outcomes).toHaveLength(1));
    const { content, images = [] } = model.requests.at(-1).messages.at(-1);
    return { content, images, labels: outcomes[0].labels };
  }

  const read = (text, file) => pack.attachments({ text, file }, new AbortController().signal);

  return { read, agent, me, admin, relay, files, model, call, show };
}
