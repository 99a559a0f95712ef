import { testPerson } from "@didactyl/nostr/testing";
import { parse } from "jsonc-parser";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { expect, it, vi } from "vitest";
import { serveRelay } from "../../../../apps/browser/test/servers.ts";
import { makeHome } from "../home.ts";
import { NO_SIGN_IN, serveGuardedRelay } from "./guarded-relay.ts";

const secret = generateSecretKey();
const [agent, KEY] = [getPublicKey(secret), { DIDACTYL_NSEC: Buffer.from(secret).toString("hex") }];

it("passes a relay that works after a sign-in with two writes, and exports its DMs", async () => {
  const relay = await serveGuardedRelay();
  const admin = testPerson(relay);
  const home = makeHome({ admin: admin.pubkey, relays: [relay.url] });
  const daemon = await home.start(KEY);
  const { id } = await admin.send(agent, "/help", "nip04");
  await vi.waitFor(() => expect(relay.find({ kinds: [4], "#e": [id] })).toHaveLength(1), 20_000);
  await daemon.stop();

  const [answer] = relay.find({ kinds: [4], "#e": [id] });
  expect(await home.run(["export", "-"], KEY)).toMatchObject({ code: 0, stdout: expect.stringContaining(answer.id) });
  relay.writes.length = 0;
  const { checks } = JSON.parse((await home.run(["doctor", "--json"], KEY)).stdout);
  expect(checks.filter(({ subject }) => subject).map(({ status }) => status)).toEqual(["ok", "ok", "ok", "ok"]);
  expect(relay.writes).toEqual([4, 1059]);
}, 60_000);

it("names a relay that withholds DMs in the log, status, /health, doctor and export", async () => {
  const relay = await serveGuardedRelay({ broken: true });
  const home = makeHome({ relays: [relay.url] });
  const daemon = await home.start(KEY);
  const named = expect.stringMatching(/withholds DMs.*serviceUrl/s);
  const warning = { code: "relay_withholds_dms", message: expect.stringContaining("serviceUrl") };
  await vi.waitFor(() => expect(daemon.events()).toContainEqual(expect.objectContaining(warning)), 20_000);

  const health = await fetch(`http://127.0.0.1:${daemon.ready.port}/health`);
  expect([health.status, (await health.json()).reason]).toEqual([503, "No connected relay delivers DMs."]);
  const [status, doctor, backup] = await Promise.all(
    [["status"], ["doctor", "--json"], ["export", "-"]].map((args) => home.run(args, KEY)),
  );
  expect(status.stdout).toEqual(named);
  expect(JSON.parse(doctor.stdout).checks.filter(({ subject }) => subject)).toMatchObject([
    { check: "write", status: "ok" },
    { check: "read", status: "ok" },
    { check: "nip04", status: "fail", detail: named },
    { check: "nip17", status: "fail", detail: named },
  ]);
  expect(relay.find({ kinds: [4, 1059] })).toEqual([]);
  expect(backup).toMatchObject({ code: 1, stdout: expect.stringContaining('"kind":10002'), stderr: named });
}, 60_000);

it("leaves a relay that withholds DMs out of a new inbox list, and stays healthy on the other", async () => {
  const [sound, broken] = [await serveGuardedRelay(), await serveGuardedRelay({ broken: true })];
  const { ready } = await makeHome({ relays: [broken.url, sound.url] }).start(KEY);
  const listed = (kind) => sound.find({ kinds: [kind] }).flatMap(({ tags }) => tags.map(([, url]) => url));
  await vi.waitFor(
    () => expect([listed(10002), listed(10050)]).toEqual([[broken.url, sound.url], [sound.url]]),
    20_000,
  );
  expect((await fetch(`http://127.0.0.1:${ready.port}/health`)).status).toBe(200);
}, 60_000);

it("stops writing to a relay that names its limit, and does not call that a failure", async () => {
  const relay = await serveGuardedRelay();
  relay.faults.refuse = "rate-limited: slow down";
  const { stdout } = await makeHome({ relays: [relay.url] }).run(["doctor", "--json", "--timeout", "3"], KEY);
  const found = JSON.parse(stdout).checks.filter(({ subject }) => subject);
  expect([found.map(({ status }) => status), relay.writes]).toEqual([["skip", "ok", "warn", "warn"], [4]]);
}, 60_000);

it("sets up only the relays that deliver a DM, and says why the others do not", async () => {
  const [sound, broken] = [await serveGuardedRelay(), await serveGuardedRelay({ broken: true })];
  const [paid, down] = [await serveRelay(), await serveRelay()];
  paid.faults.refuse = "restricted: members\u001b[2J only";
  down.faults.down = true;
  async function init(relays, ...flags) {
    const home = makeHome();
    const { code, stdout } = await home.run(["init", "--relays", relays.map(({ url }) => url).join(), ...flags], KEY);
    return { code, stdout, relays: parse(home.read("config.json")).relays };
  }
  const [mixed, offline, unchecked] = await Promise.all([
    init([broken, sound, paid, down]),
    init([down]),
    init([broken, sound], "--no-check"),
  ]);
  expect(mixed).toMatchObject({ code: 0, relays: [sound.url] });
  for (const line of [`${broken.url} withholds DMs`, NO_SIGN_IN, `${paid.url} refuses DMs`, `${down.url} cannot be`])
    expect(mixed.stdout).toContain(line);
  expect(mixed.stdout).not.toContain("\u001b");
  expect(offline).toEqual({ code: 0, relays: [down.url], stdout: expect.stringContaining("No relay passed") });
  expect([unchecked.relays, sound.writes, broken.writes]).toEqual([[broken.url, sound.url], [1059], []]);
}, 60_000);
