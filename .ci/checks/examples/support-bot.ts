import { once } from "node:events";
import { expect, vi } from "vitest";
import { calling } from "../../../apps/daemon/test/model.ts";
import { connect, Keys } from "../../../apps/daemon/test/outside-client.ts";

/** Two strangers, on a client that shares no code with ours, each learn of their own orders alone. */
export default async function check(example) {
  const { relay, requests, env } = await example.serve(({ role, content }) =>
    role === "tool" ? { content } : calling("orders", {}),
  );
  const NSEC = "01".repeat(32);
  const bot = await example.start({ ...env, NSEC }, /npub1/);

  async function answerTo(keys, protocol) {
    const { send, inbox } = (await connect(keys, relay.url))[protocol];
    await send(Keys.parse(NSEC).publicKey, "Where is my order?");
    return vi.waitFor(async () => JSON.parse((await inbox())[0].text).orders, { timeout: 60_000, interval: 250 });
  }
  expect(await answerTo(Keys.parse("02".repeat(32)), "nip17")).toMatchObject([{ item: "Teapot" }]);
  expect(await answerTo(Keys.generate(), "nip04")).toEqual([]);
  expect(requests[0].tools.map((tool) => tool.function.name)).toEqual(["orders"]);
  expect(JSON.stringify(requests.at(-1))).not.toContain("Teapot");

  bot.kill("SIGINT");
  expect(await once(bot, "exit")).toEqual([0, null]);
}
