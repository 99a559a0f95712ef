import type { ToolSet } from "@didactyl/core";
import { call } from "@didactyl/core/testing";
import { type Host, identifierOf, memoryStorage } from "@didactyl/nostr";
// Loaded now, or the fake clock could run out while the first search loads it.
import "@didactyl/core/search";
import { vi } from "vitest";
import { codeIn, spy, world } from "../../agent/test/world.ts";
import { nostrTools } from "../src/index.ts";

const WAIT = { interval: 1, timeout: 20_000 };

/** A whole agent with the pack, whose model makes the calls that a test names. */
export async function keeper() {
  let moves = [];
  const w = world(({ results }) => moves[results.length] ?? "done");
  let host: Host;
  let pack: ToolSet;
  const tools = [
    (given) => {
      host = given;
      pack = nostrTools()(host);
      return pack;
    },
    spy("browse", { reads: ["foreign"] }),
  ];
  await w.start({ tools });

  /** One run in a new thread. Gives its last result, or the approval code if the run stopped to ask. */
  async function run(calls) {
    moves = calls;
    await w.ask("/new");
    const before = w.admin.inbox.length;
    await w.admin.send(w.pubkey, "go", "nip04");
    await vi.waitUntil(() => w.clock.advance(100).then(() => w.admin.inbox.length > before), WAIT);
    const code = codeIn(w.admin.inbox.at(-1).text);
    return code ? { asked: code } : w.results().at(-1);
  }

  return Object.assign(w, {
    use: (name, args = {}) => run([call(name, args)]),
    afterForeign: (name, args = {}) => run([call("browse"), call(name, args)]),
    prompt: () => pack.prompt(),
    /** Runs a tool twice on one journal, as a crash before its result was recorded would. */
    async twice(name, input, between = async () => {}) {
      const journal = new Map();
      async function once(key, produce) {
        if (!journal.has(key)) journal.set(key, await produce());
        return journal.get(key);
      }
      const context = { once, labels: [], signal: new AbortController().signal };
      const go = () => w.settle(pack.tools.find((tool) => tool.name === name).run(input, context));
      const first = await go();
      await between();
      return [first, await go()];
    },
    /** Publishes a record as another runtime with the same key would. */
    async plant(d, text, { encrypted = true } = {}) {
      await w.clock.advance(5000);
      const content = encrypted ? await w.signer.nip44.encrypt(w.pubkey, text) : text;
      w.relay.put(await w.signer.signEvent({ kind: 30078, created_at: w.now(), tags: [["d", d]], content }));
      await w.clock.advance(1000);
    },
    async stored(d) {
      const [event] = w.relay.find({ kinds: [30078], "#d": [d] });
      return event?.content && w.signer.nip44.decrypt(w.pubkey, event.content);
    },
    spills: () => w.relay.find({ kinds: [30078] }).filter((each) => identifierOf(each).startsWith("didactyl/memory/")),
    host: () => host,
    async moveHome(options = {}) {
      await w.stop();
      await w.clock.advance(5000);
      await w.start({ tools, storage: memoryStorage(), ...options });
    },
  });
}
