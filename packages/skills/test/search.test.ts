import { call } from "@didactyl/core/testing";
import { testPerson } from "@didactyl/nostr/testing";
import { npubEncode } from "nostr-tools/nip19";
import { expect, it, vi } from "vitest";
import { relayPool } from "../../agent/src/index.ts";
import { world } from "../../agent/test/world.ts";

async function publish(person, d, description, tags = []) {
  await person.publish({ kind: 31123, content: "Do it.", tags: [["d", d], ["description", description], ...tags] });
  return `31123:${person.pubkey}:${d}`;
}
const adopt = (person, ...addresses) => person.publish({ kind: 10123, tags: addresses.map((each) => ["a", each]) });
const search = (w, input) => w.settle(w.agent.call("skill_search", input));
const names = async (w, input) => (await search(w, input)).skills.map(({ d }) => d);

it("ranks by adoption among 1,000 follows, each counted once, and strangers not at all", async () => {
  const w = world();
  const [author, first, last, stranger] = [w.person(), w.person(), w.person(), w.person()];
  const liked = await publish(author, "liked", "Checks spelling", [
    ["trigger", "webhook"],
    ["tools", "a,b"],
  ]);
  const pushed = await publish(author, "pushed", "Spelling help");
  await publish(author, "weather", "Tells the weather");
  await adopt(first, liked, pushed, pushed, pushed);
  await adopt(last, liked);
  await adopt(stranger, pushed);
  const idle = Array.from({ length: 998 }, (_, at) => at.toString(16).padStart(64, "0"));
  await w.admin.publish({ kind: 3, tags: [first.pubkey, ...idle, last.pubkey].map((key) => ["p", key]) });
  const transport = relayPool([w.relay.url], { WebSocket: w.network.WebSocket, clock: w.clock });
  const query = vi.spyOn(transport, "query");
  await w.start({ transport });

  expect((await search(w, { query: "SPELL" })).skills).toEqual([
    {
      address: liked,
      d: "liked",
      author: author.pubkey,
      description: "Checks spelling",
      triggers: [{ trigger: "webhook", filter: "" }],
      tools: ["a", "b"],
      adoptions: 2,
    },
    expect.objectContaining({ d: "pushed", adoptions: 1 }),
  ]);
  expect(Math.max(...query.mock.calls.flatMap(([all]) => all.map(({ authors }) => authors?.length ?? 0)))).toBe(200);
  expect(await search(w, { limit: 1 })).toMatchObject({ skills: [{ d: "liked" }], left_out: 2 });
  expect(await names(w, { query: "spelling help" })).toEqual(["pushed"]);
  expect(await names(w, { query: "knitting" })).toEqual([]);
});

it("finds an author's skills on their own relay, and tells that relay neither words nor tag", async () => {
  const w = world();
  const theirs = w.network.add();
  const author = testPerson(theirs, { clock: w.clock });
  await publish(author, "far", "Secret plans", [["t", "hidden"]]);
  await publish(author, "untagged", "Secret plans");
  w.relay.put(await author.publish({ kind: 10002, tags: [["r", theirs.url]] }));
  const transport = relayPool([w.relay.url], { WebSocket: w.network.WebSocket, clock: w.clock });
  const query = vi.spyOn(transport, "query");
  await w.start({ transport });

  expect(await names(w, { query: "secret", tag: "#Hidden", author: npubEncode(author.pubkey) })).toEqual(["far"]);
  const abroad = query.mock.calls.filter(([, options]) => options?.relays?.some((url) => url !== w.relay.url));
  expect(abroad.map(([filters]) => filters)).toEqual([[{ kinds: [31123], authors: [author.pubkey], limit: 500 }]]);
});

it("marks the run foreign only if a hit is a stranger's", async () => {
  const w = world(({ user, results }) => (results.length ? "done" : call("skill_search", { query: user })));
  await publish(w.admin, "mine", "Gardening");
  await publish(w.person(), "theirs", "Cooking");
  await w.start();
  expect((await w.ask("gardening")).labels).not.toContain("foreign");
  expect(w.results().at(-1).skills).toHaveLength(1);
  expect((await w.ask("cooking")).labels).toContain("foreign");
});
