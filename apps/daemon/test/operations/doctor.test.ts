import { chmodSync, existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { testPerson } from "@didactyl/nostr/testing";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { expect, it, vi } from "vitest";
import { serveRelay } from "../../../../apps/browser/test/servers.ts";
import { testBunker } from "../../../../packages/signer-interface/test/bunker.ts";
import { serveMint } from "../../../../packages/tools-cashu/test/mint.ts";
import { serveRoutstr } from "../../../../packages/tools-cashu/test/routstr.ts";
import { makeHome } from "../home.ts";
import { API_KEY, calling, serveModel } from "../model.ts";
import { serveWeb } from "../web.ts";

const secret = generateSecretKey();
const [agent, KEY] = [getPublicKey(secret), { DIDACTYL_NSEC: Buffer.from(secret).toString("hex") }];
const able = ({ role, content }) => (role === "tool" ? { content } : calling("ticket_number"));

/** `line` gives the verdict of one check as "status detail remedy". */
async function doctor(home, env = KEY, ...flags) {
  const { code, stdout, stderr } = await home.run(["doctor", "--json", ...flags], env);
  const { ok, checks } = JSON.parse(stdout);
  expect(code).toBe(ok ? 0 : 1);
  for (const hidden of [API_KEY, KEY.DIDACTYL_NSEC, "sesame"]) expect(stdout + stderr).not.toContain(hidden);
  const line = (name, about) => {
    const { status, detail, remedy } = checks.find(({ check, subject }) => check === name && subject === about);
    return `${status} ${detail} ${remedy}`;
  };
  return { ok, checks, line, notOk: checks.filter(({ status }) => status !== "ok").map(({ check }) => check) };
}

it("passes a sound agent, leaves only what expires, and is ignored by a running daemon", async () => {
  const [relay, model] = [await serveRelay(), await serveModel(able)];
  const admin = testPerson(relay);
  await admin.publish({ kind: 10050, tags: [["relay", relay.url]] });
  const security = { stranger_reply: "Go away." };
  const home = makeHome({ admin: admin.pubkey, relays: [relay.url], llm: model.llm, security });
  expect(await doctor(home)).toMatchObject({ ok: true, notOk: ["sandbox"] });
  const left = relay.find({}).filter(({ pubkey }) => pubkey !== admin.pubkey);
  expect(left.map(({ kind, tags }) => `${kind} ${tags.at(-1)[0]}`)).toEqual(
    expect.arrayContaining(["4 expiration", "78 expiration", "1059 expiration"]),
  );
  expect(left).toHaveLength(3);
  expect(model.requests).toHaveLength(3);
  const shown = model.requests.map(({ tools }) => tools.map((tool) => tool.function.name));
  expect([shown[0], shown[2]]).toEqual([
    expect.arrayContaining(["nostr_post"]),
    expect.arrayContaining(["skill_edit", "local_file_read"]),
  ]);

  const daemon = await home.start(KEY);
  const beside = await doctor(home);
  expect([beside.notOk, beside.line("port")]).toEqual([["sandbox"], expect.stringContaining("is active")]);
  expect(beside.line("model")).toContain("used its result. Its window is 200,000 tokens.");
  expect(daemon.events().filter(({ event }) => /message|warning/.test(event))).toEqual([]);
  expect([model.requests.length, admin.inbox]).toEqual([6, []]);
}, 60_000);

it("leaves a waiting DM to the next start", async () => {
  const relay = await serveRelay();
  const admin = testPerson(relay);
  const home = makeHome({ admin: admin.pubkey, relays: [relay.url] });
  await (await home.start(KEY)).stop();
  const { id } = await admin.send(agent, "/help", "nip04");
  const answers = () => relay.find({ kinds: [4], "#e": [id] });
  await doctor(home);
  expect(answers()).toEqual([]);
  await home.start(KEY);
  await vi.waitFor(() => expect(answers()).toHaveLength(1), 20_000);
}, 60_000);

it("works on the embedded relay alone, stopped and running", async () => {
  const home = makeHome({ llm: (await serveModel(able)).llm });
  const expected = { ok: true, notOk: ["sandbox", "relays", "admin"] };
  expect(await doctor(home)).toMatchObject(expected);
  const { ready } = await home.start(KEY);
  const beside = await doctor(home);
  expect([beside, beside.line("nip17", ready.relays[0])]).toMatchObject([expected, expect.stringMatching(/^ok/)]);
}, 60_000);

it("gives each failure its remedy", async () => {
  const [down, paid, closed, silent] = await Promise.all([1, 2, 3, 4].map(serveRelay));
  const admin = testPerson(paid);
  await admin.publish({ kind: 10050, tags: [["relay", down.url]] });
  down.faults.down = true;
  paid.faults.refuse = "restricted: members only";
  closed.faults.refuseRequests = "blocked: no reading";
  silent.faults.silent = true;
  const home = makeHome({
    admin: admin.pubkey,
    relays: [down.url, paid.url, closed.url, silent.url],
    llm: (await serveModel(() => ({ content: "I have no tools." }))).llm,
    http: { port: (await serveWeb()).port },
    tools: { shell: { enabled: true, sandbox: "required" } },
    timezome: "UTC",
  });
  chmodSync(home.folder, 0o755);
  chmodSync(home.path("config.json"), 0o644);
  const { ok, line } = await doctor(home, { ...KEY, PATH: home.folder }, "--timeout", "2");
  expect(ok).toBe(false);
  expect(line("config")).toMatch(/^warn .*timezone.* Edit /);
  expect(line("files")).toMatch(/^fail .*chmod go-rwx .*config.json$/);
  expect(line("port")).toMatch(/^fail .*in use.*Stop what uses/);
  expect(line("sandbox")).toMatch(/^fail .*bubblewrap.*install bubblewrap/);
  expect(line("write", down.url)).toMatch(/^fail .*init --relays/);
  expect(line("write", silent.url)).toMatch(/^fail .*init --relays/);
  for (const check of ["write", "nip04", "nip17"]) expect(line(check, paid.url)).toMatch(/^fail .*members only.*admit/);
  for (const check of ["read", "nip04", "nip17"]) expect(line(check, closed.url)).toMatch(/^fail .*no reading.*admit/);
  expect(line("admin")).toMatch(/^fail 1 of the admin's 1 inbox.*Choose DM relays/);
  expect(line("model")).toMatch(/^fail .*did not call the tool.*supports tool calls/);
}, 60_000);

it("notices a wrong clock and a refused API key", async () => {
  const { url } = await serveWeb((_, response) =>
    response.writeHead(401, { date: new Date(Date.now() + 600_000).toUTCString() }).end(API_KEY),
  );
  const { line } = await doctor(makeHome({ llm: { base_url: url, model: "m", api_key: API_KEY } }));
  expect(line("clock")).toMatch(/^fail This machine is \d+ s behind.*set-ntp/);
  expect(line("model")).toMatch(/^fail .*refused the API key.*didactyl init/);
}, 60_000);

it("proves a bunker, and gives up on one that is away", async () => {
  const relay = await serveRelay();
  const bunker = testBunker(relay);
  await bunker.start();
  const home = makeHome({ relays: [relay.url], signer: { bunker: bunker.link } });
  const { line } = await doctor(home, {});
  expect([line("signer"), line("nip17", relay.url)].join()).toMatch(/^ok The bunker signs.*,ok /);
  await bunker.stop();
  expect((await doctor(home, {}, "--timeout", "0.1")).line("signer")).toMatch(/^fail .*Start the bunker/);
}, 60_000);

it("explains a broken config, and makes no key for an empty home", async () => {
  const [broken, empty] = [makeHome('{ "relays": 5 }'), makeHome()];
  const [{ code, stdout }, { line }] = await Promise.all([broken.run(["doctor"]), doctor(empty, {})]);
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^fail config .*relays.*\n +Remedy: Edit /)]);
  expect([line("signer"), existsSync(empty.path("key.json"))]).toEqual([expect.stringMatching(/^fail .*init/), false]);
}, 60_000);

it("names DIDACTYL_RELAYS for a dead relay that is set there, and a DM for one that only the agent lists", async () => {
  const [sound, added] = [await serveRelay(), await serveRelay()];
  const home = makeHome({ relays: [sound.url] });
  await home.run(["ask", `/relays add ${added.url}`], KEY);
  added.faults.down = true;
  expect((await doctor(home, KEY, "--timeout", "2")).line("write", added.url)).toMatch(/^fail .*\/relays drop/);
  const { line } = await doctor(makeHome(), { ...KEY, DIDACTYL_RELAYS: added.url }, "--timeout", "2");
  expect(line("write", added.url)).toMatch(/^fail .*out of DIDACTYL_RELAYS/);
}, 60_000);

it("gives remedies that work for a damaged database and a damaged key", async () => {
  const home = makeHome({ relays: [(await serveRelay()).url] });
  await home.run(["ask", "/timezone Asia/Tokyo"]);
  const { words } = JSON.parse(home.read("key.json"));
  const moveAway = (name) => renameSync(home.path(name), home.path(`${name}.old`));

  const files = readdirSync(home.path("data")).map((name) => `data/${name}`);
  writeFileSync(home.path(files.find((name) => name.endsWith(".db"))), "not a database");
  expect((await doctor(home, {})).line("state")).toMatch(/^fail .*damaged.*Stop the agent, and move that file/);
  files.forEach(moveAway);

  writeFileSync(home.path("key.json"), "{");
  expect((await doctor(home, {})).line("signer")).toMatch(/^fail .*damaged.*move it elsewhere and give.*restore/);
  moveAway("key.json");
  expect(await home.run(["restore"], {}, words)).toMatchObject({ code: 0 });
  expect((await home.run(["ask", "/timezone"])).stdout).toContain("Asia/Tokyo");
  expect((await doctor(home, { DIDACTYL_NSEC: "nsec1x" })).line("signer")).toMatch(/^fail .*or unset it/);
}, 60_000);

it("tries each mint, and does not take spent credit for a broken model", async () => {
  const mint = await serveMint();
  const provider = await serveRoutstr({ mint });
  provider.balances.set("sk-spent-key", 0);
  const llm = { base_url: provider.url, model: "small", api_key: "sk-spent-key", pay: {} };
  const { line } = await doctor(makeHome({ llm, wallet: { mints: [mint.url, provider.url] } }));
  expect(line("wallet", mint.url)).toMatch(/^ok/);
  expect(line("wallet", provider.url)).toMatch(/^fail It did not answer as a Cashu mint/);
  expect(line("model")).toMatch(/^warn The credit .* too low/);
});
