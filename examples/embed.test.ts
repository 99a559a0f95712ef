// Runs the example as its own process, against the built packages.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { API_KEY, calling, serveModel } from "../apps/daemon/test/model.ts";
import { serveOutsideRelay } from "../apps/daemon/test/outside-relay.ts";

it("answers through the embedder's tool, publishes nothing and lets the process end", async () => {
  const relay = await serveOutsideRelay();
  const { llm, requests } = await serveModel(({ role, content }) =>
    role === "tool" ? { content: `You rolled ${content.match(/\d+/)}` } : calling("roll", { sides: 20 }),
  );
  const env = {
    NSEC: "01".repeat(32),
    ADMIN: "79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798",
    RELAYS: relay.url,
    BASE_URL: llm.base_url,
    MODEL: llm.model,
    API_KEY,
  };
  const options = { cwd: import.meta.dirname, env, timeout: 25_000 };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ["--import", "tsx", "embed.ts"], options);

  expect(stdout).toMatch(/^You rolled ([1-9]|1\d|20)\n$/);
  expect(stderr).toContain("Calling roll");
  expect(requests[0].tools.map((tool) => tool.function.name)).toEqual(expect.arrayContaining(["roll", "nostr_post"]));
  expect(await relay.find({ kinds: [0, 1, 3, 4, 1059, 10002, 10050] })).toEqual([]);
});
