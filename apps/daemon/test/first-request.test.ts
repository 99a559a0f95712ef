import { expect, it } from "vitest";
import { makeHome } from "./home.ts";
import { serveModel } from "./model.ts";

it("keeps a thread's first request within 8,000 characters, with every tool pack and a full memory section", async () => {
  const { llm, requests } = await serveModel(() => ({ content: "Hello." }));
  const url = new URL(llm.base_url).origin;
  const home = makeHome({
    llm,
    tools: { shell: { enabled: true } },
    wallet: { mints: [url] },
    blossom: { servers: [url] },
  });
  await home.start();
  for (const letter of "abcdef") await home.run(["ask", `/memory_save {"content":"${letter.repeat(270)}"}`]);
  await home.run(["ask", "Hello"]);

  const [request] = requests;
  const text = JSON.stringify(request);
  for (const group of ["nostr", "memory", "skills", "blossom", "wallet", "local"]) expect(text).toContain(`${group} (`);
  expect(text).toContain("b".repeat(270));
  expect(text).not.toContain("a".repeat(270));
  expect(text.length).toBeLessThanOrEqual(8000);
}, 90_000);
