import { once } from "node:events";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { encrypt } from "nostr-tools/nip04";
import { decode } from "nostr-tools/nip19";
import { finalizeEvent, generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { expect, it, vi } from "vitest";
import { WebSocket } from "ws";
import { makeHome } from "./home.ts";
import { serveModel } from "./model.ts";
import { serveOutsideRelay } from "./outside-relay.ts";

const examples = join(import.meta.dirname, "../../../examples/skills");
const env = { DIDACTYL_NSEC: "11".repeat(32) };

async function skill(home, ...args) {
  const { code, stdout, stderr } = await home.run(["skill", ...args], env);
  expect(code, stderr).toBe(0);
  return stdout;
}

it("gives the same skills after an export and an import, with no daemon running", async () => {
  const [first, second] = [makeHome(), makeHome()];
  const full = "name: a/b\nllm: [x, y]\nseed: 7\nmax_tokens: 9\ntimezone: Asia/Tokyo\ntags: [one, two]\nprivate: false";
  const triggers = "triggers:\n- trigger: webhook\n- trigger: cron\n  filter: */5 * * * *";
  writeFileSync(
    first.path("full.md"),
    `\ufeff---\n${full}\n${triggers}\n---\nGrüße`.replaceAll("\n", "\r\n"),
    "utf16le",
  );
  const files = [...readdirSync(examples).map((name) => join(examples, name)), first.path("full.md")];
  const refused = await first.run(["skill", "import", first.path("missing.md"), ...files], env);
  expect([refused.code, refused.stdout.match(/Imported/g)?.length]).toEqual([1, 5]);
  expect(refused.stderr).toMatch(/missing.md: There is no such file[\s\S]*full.md: .*Add --public/);
  await skill(first, "import", "--public", first.path("full.md"));

  await skill(first, "export", "--out", first.path("out"));
  expect(first.read("out/mention-responder.md")).toContain('"#p":["me"]');
  await skill(second, "import", "--public", first.path("out"));
  const listed = async (home) => JSON.parse(await skill(home, "list", "--json")).sort((a, b) => a.d.localeCompare(b.d));
  const before = await listed(first);
  expect(before[0]).toMatchObject({ d: "a/b", content: "Grüße", private: false, seed: 7, topics: ["one", "two"] });
  expect(await listed(second)).toEqual(before);
}, 60_000);

it("imports a SKILL.md folder beside a daemon with no port, and previews what the model then receives", async () => {
  const model = await serveModel(() => ({ content: "Done." }));
  const home = makeHome({ llm: model.llm, relays: [(await serveOutsideRelay()).url], http: { enabled: false } });
  await home.start(env);
  mkdirSync(home.path("pdf"));
  writeFileSync(home.path("pdf/SKILL.md"), "---\nallowed-tools: Read, nostr_query\nlicense: MIT\n---\n# Read PDFs");
  writeFileSync(home.path("pdf/forms.md"), "Fill it in.");
  expect(await skill(home, "import", home.path("pdf"))).toMatch(/pdf \(private\), with 1 file[\s\S]*grant nothing/);
  await skill(home, "export", "--out", home.path("out"));
  expect(home.read("out/pdf/SKILL.md")).toContain("license: MIT");
  expect(home.read("out/pdf/SKILL.md")).not.toMatch(/^tools:/m);
  expect(home.read("out/pdf/forms.md")).toBe("Fill it in.");

  const { system, context, user, tools } = JSON.parse(await skill(home, "preview", "--json", "pdf: open it"));
  expect(model.requests).toEqual([]);
  await home.run(["ask", "pdf: open it"], env);
  const [request] = model.requests;
  const timeless = (text) => text.replace(/It is \w+ [\d-]+ [\d:]+/, "It is now");
  expect(system).toContain("## Read PDFs");
  expect(request.messages.map(({ content }) => timeless(content))).toEqual([
    system,
    `<context>\n${timeless(context)}\n</context>\n\n${user}`,
  ]);
  expect(request.tools.map((tool) => tool.function.name)).toEqual(tools.map(({ name }) => name));
}, 60_000);

it("leaves a due schedule and a waiting DM to the daemon", async () => {
  const model = await serveModel(() => ({ content: "NOTHING" }));
  const [relay, admin] = [await serveOutsideRelay(), generateSecretKey()];
  const home = makeHome({ llm: model.llm, relays: [relay.url], admin: { pubkey: getPublicKey(admin) } });
  writeFileSync(home.path("tick.md"), "---\ntrigger: cron\nfilter: * * * * * *\n---\nTick.");
  await skill(home, "import", home.path("tick.md"));
  const daemon = await home.start(env);
  await vi.waitFor(() => expect(model.requests).not.toEqual([]), 20_000);
  await daemon.stop();
  await sleep(1100);
  const agent = decode(daemon.ready.npub).data;
  const dm = { kind: 4, tags: [["p", agent]], content: encrypt(admin, agent, "Still there?") };
  const socket = new WebSocket(relay.url);
  await once(socket, "open");
  socket.send(JSON.stringify(["EVENT", finalizeEvent({ ...dm, created_at: Math.floor(Date.now() / 1000) }, admin)]));
  await once(socket, "message");
  socket.close();

  const asked = model.requests.length;
  expect(await skill(home, "list")).toContain("tick: private; cron * * * * * *");
  expect(await skill(home, "preview", "--skill", "tick", "now")).toContain("Tick.");
  expect(model.requests).toHaveLength(asked);
  await home.start(env);
  await vi.waitFor(() => expect(JSON.stringify(model.requests)).toContain("Still there?"), 20_000);
}, 60_000);
