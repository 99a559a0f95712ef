import { writeFileSync } from "node:fs";
import { expect, it, vi } from "vitest";
import { makeHome } from "./home.ts";
import { calling, serveModel } from "./model.ts";
import { serveOutsideRelay } from "./outside-relay.ts";

it("reaches an agent that has moved from the embedded relay to another, and lists only the new one", async () => {
  const home = makeHome();
  const first = await home.start();
  await home.run(["ask", "/status"]);
  await first.stop();
  const relay = await serveOutsideRelay();
  writeFileSync(home.path("config.json"), JSON.stringify({ relays: [relay.url], http: { port: 0 } }));

  const { stdout, stderr } = await home.run(["ask", "/nostr_npub"]);
  expect(stdout, stderr).toContain(first.ready.npub);
  const [list] = await relay.find({ kinds: [10050] });
  expect(list.tags).toEqual([["relay", expect.stringContaining(relay.url)]]);
});

it("takes /stop from another terminal while a run is under way", async () => {
  const { llm, requests } = await serveModel(() => new Promise(() => {}));
  const home = makeHome({ llm });
  await home.start();
  home.launch(["ask", "Think for ever"]);
  await vi.waitFor(() => expect(requests).toHaveLength(1), 20_000);

  const stopped = await home.run(["ask", "/stop"]);
  expect(stopped).toMatchObject({ code: 0, stdout: expect.stringMatching(/stop/i) });
});

it("prints a question, and the run's final answer once it is approved", async () => {
  // With the network, a command's output is foreign text, so the second command needs approval.
  const { llm } = await serveModel((_, { messages }) =>
    messages.filter(({ role }) => role === "tool").length < 2
      ? calling("local_shell_exec", { command: "echo hello" })
      : { content: "Ran both." },
  );
  const home = makeHome({ llm, tools: { shell: { enabled: true, network: true } } });
  const { stdout, stderr } = await home.run(["chat"], {}, "Run it twice\nyes\n");
  expect(stdout, stderr).toMatch(/\/approve \w+.*\nRan both\.\n$/s);
});
