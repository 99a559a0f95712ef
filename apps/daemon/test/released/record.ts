// Records a home and its relay's events from the built daemon. See README.md.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { decode } from "nostr-tools/nip19";
import { expect, onTestFinished, test } from "vitest";
import { newFormatIn, packHome, RECORDED_AT } from "./fixture.ts";
import { askRelay, openStage, until } from "./stage.ts";
import { admin, BELONGINGS, contact, FIRST_DAY, LLM, RELAY, SECOND_DAY, stranger, typed } from "./story.ts";

const entry = join(import.meta.dirname, "../../dist/didactyl.js");
const CONFIG = {
  admin: { pubkey: admin.pubkey },
  relays: [RELAY],
  llm: LLM,
  security: { wot: "chat", stranger_reply: "Not today." },
  budget: { daily_tokens: 123_456, daily_sats: 21 },
  timezone: "Europe/Berlin",
  http: { port: 0 },
};

test("record the daemon", async () => {
  const fixture = newFormatIn(import.meta.dirname);
  const stage = await openStage(FIRST_DAY);
  const { relay, model, publish } = stage;
  const path = (name) => join(RECORDED_AT, name);
  mkdirSync(RECORDED_AT, { mode: 0o700 });
  onTestFinished(() => rmSync(RECORDED_AT, { recursive: true }));

  function launch(...args) {
    const child = spawn(process.execPath, [entry, ...args, "--home", RECORDED_AT], { env: stage.env() });
    onTestFinished(() => void child.kill("SIGKILL"));
    const launched = { child, log: "", ended: once(child, "close") };
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (launched.log += data));
    return launched;
  }
  async function start(config) {
    writeFileSync(path("config.json"), JSON.stringify(config, null, 2));
    const daemon = launch("start", "--log", "json");
    const logged = (pattern) => until(() => expect(daemon.log).toMatch(pattern));
    await logged(/"event":"ready".*\n/);
    const { npub, port } = JSON.parse(/.*"event":"ready".*/.exec(daemon.log)[0]);
    const say = (text, from) => stage.say(decode(npub).data, text, from);
    return { port, say, logged, stop: () => daemon.child.kill() && daemon.ended };
  }

  await publish(admin, { kind: 3, tags: [["p", contact.pubkey]] });
  await publish(stranger, { kind: 1, content: "Otters hold hands" });
  await publish(stranger, { kind: 31123, tags: [["d", "manners"]], content: "Say please." });
  writeFileSync(path("SYSTEM.md"), "You are Ottoline, a careful gardener.\n");

  // A thread this short is soon summarised.
  let daemon = await start({ ...CONFIG, tools: { thread_tokens: 300 } });
  for (const line of [
    ...BELONGINGS,
    typed("skill_adopt", { skill: `31123:${stranger.pubkey}:manners` }),
    typed("skill_create", { d: "doorbell", content: "Report the doorbell.", trigger: "webhook", notify: "admin" }),
  ])
    expect(await daemon.say(line), line).toMatch(/"success": ?true/);
  await daemon.say("/model second");
  await daemon.say("/new");
  await daemon.say(`Where shall we go? ${"Somewhere warm. ".repeat(80)}`);
  await daemon.say("Lisbon it is");
  await until(() => expect(JSON.stringify(model.requests.at(-1))).toContain("Summarise"));
  await daemon.say("My name is Carol", contact);
  await daemon.stop();

  // The digest fell due five minutes ago.
  stage.moveTo(SECOND_DAY);
  daemon = await start(CONFIG);
  await daemon.logged(/"conversation":"skill:\w+","status":"answered"/);
  expect(await launch("ask", "Plan the trip").ended).toEqual([0, null]);
  expect(await daemon.say("Read the notes")).toBe("I read them.");
  expect(await daemon.say("Save what you read")).toContain("/approve");
  expect(await daemon.say("yes")).toBe("Saved.");
  expect(await daemon.say("Thank them")).toContain("/approve");
  const kept = await stage.sign(admin, { kind: 1, content: "Kept by the embedded relay" });
  expect(await askRelay(daemon.port, ["EVENT", kept])).toContain(true);
  await daemon.stop();
  const events = relay.find().reverse();

  // A report that no relay takes stays in the outbox.
  daemon = await start(CONFIG);
  relay.faults.down = true;
  const headers = { authorization: `Bearer ${readFileSync(path("token"), "utf8").trim()}` };
  await fetch(`http://127.0.0.1:${daemon.port}/api/trigger/doorbell`, { method: "POST", headers, body: "Ding" });
  await daemon.logged(/"conversation":"skill:\w+","status":"answered"/);
  await daemon.stop();

  packHome(RECORDED_AT, fixture);
  writeFileSync(join(fixture, "events.jsonl"), events.map((event) => `${JSON.stringify(event)}\n`).join(""));
});
