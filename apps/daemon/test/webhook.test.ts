import { writeFileSync } from "node:fs";
import { expect, it, vi } from "vitest";
import { makeHome } from "./home.ts";
import { serveModel, typed } from "./model.ts";

it("fires a skill for a request with the token, and gives a reason for each refusal", async () => {
  const model = await serveModel(() => ({ content: "Noted." }));
  const home = makeHome({ llm: model.llm });
  const { ready } = await home.start();
  writeFileSync(home.path("büro ci.md"), "---\ntrigger: webhook\n---\nRead the build report.");
  expect(await home.run(["skill", "import", home.path("büro ci.md")])).toMatchObject({ code: 0 });

  async function post(name, body, headers = {}) {
    const response = await fetch(`http://127.0.0.1:${ready.port}/api/trigger/${name}`, {
      method: "POST",
      body,
      headers: { authorization: `Bearer ${home.read("token").trim()}`, ...headers },
    });
    return [response.status, await response.json()];
  }
  const refusal = (status, reason) => [status, { error: expect.stringMatching(reason) }];
  expect(await post("büro ci", "x", { authorization: "Bearer wrong" })).toEqual(refusal(401, /token/));
  expect(await post("other", "x")).toEqual(refusal(404, /webhook trigger/));
  expect(await post("%E0", "x")).toEqual(refusal(404, /percent/));
  expect(await post("büro ci", "x".repeat(65_537))).toEqual(refusal(413, /65536/));

  const bodies = { "application/json": '{"ok":"é"}', "application/x-www-form-urlencoded": "a=1&b=2", "x/y": "plain" };
  for (const [type, body] of Object.entries(bodies))
    expect(await post("büro ci", body, { "content-type": type })).toEqual([202, { run: expect.any(String) }]);
  await vi.waitFor(() => expect(model.requests).toHaveLength(3), 20_000);
  expect(model.requests.map(({ messages }) => typed(messages.at(-1).content))).toEqual(Object.values(bodies));

  const flood = await Promise.all(Array.from({ length: 60 }, () => post("büro ci", "x")));
  expect(flood).toContainEqual(refusal(429, /did not fire/));
});
