import { expect } from "vitest";
import { calling } from "../../../apps/daemon/test/model.ts";

/** It calls its own tool, publishes nothing and lets the process end. */
export default async function check(example) {
  const { relay, requests, env } = await example.serve(({ role, content }) =>
    role === "tool" ? { content: `You rolled ${content.match(/\d+/)}` } : calling("roll", { sides: 20 }),
  );
  const { stdout, stderr } = await example.run({
    ...env,
    NSEC: "01".repeat(32),
    ADMIN: "79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798",
  });

  expect(stdout).toMatch(/^You rolled ([1-9]|1\d|20)\n$/);
  expect(stderr).toContain("Calling roll");
  expect(requests[0].tools.map((tool) => tool.function.name)).toEqual(expect.arrayContaining(["roll", "nostr_post"]));
  expect(await relay.find({ kinds: [0, 1, 3, 4, 1059, 10002, 10050] })).toEqual([]);
}
