import { writeFileSync } from "node:fs";
import { expect, it, vi } from "vitest";
import { serveRelay } from "../../../../apps/browser/test/servers.ts";
import { healthOf } from "../../src/http/health.ts";
import { collectMetrics } from "../../src/http/metrics.ts";
import { makeHome } from "../home.ts";
import { calling, serveModel } from "../model.ts";

it("gives the status with the port off, and what the home holds once the agent has stopped", async () => {
  const [up, down] = [await serveRelay(), await serveRelay()];
  const model = await serveModel(() => calling("skill_create", { d: "shown", content: "Hi.", private: false }));
  const home = makeHome({ http: { enabled: false }, relays: [up.url, down.url], llm: model.llm, timezone: "UTC" });
  const daemon = await home.start();
  writeFileSync(home.path("new-year.md"), '---\ntrigger: cron\nfilter: "0 0 1 1 *"\n---\nCelebrate.');
  await home.run(["skill", "import", home.path("new-year.md")]);
  const code = /\/approve (\w+)/.exec((await home.run(["ask", "Publish a skill."])).stdout)[1];
  down.faults.down = true;

  const [json, text] = await Promise.all([home.run(["status", "--json"]), home.run(["status"])]);
  const held = { model: "scripted", runs: 1, approvals: [{ code }], today: { requests: 1 } };
  expect(JSON.parse(json.stdout)).toMatchObject({
    running: true,
    role: "active",
    pid: daemon.ready.pid,
    ...held,
    relays: [{ state: "connected" }, { url: down.url, reason: expect.any(String) }],
  });
  expect([text.code, text.stdout]).toEqual([0, expect.stringMatching(/Next +new-year at \d+-01-01 00:00:00 UTC/)]);

  await daemon.stop("SIGKILL");
  const stopped = await home.run(["status", "--json"]);
  expect([stopped.code, JSON.parse(stopped.stdout)]).toMatchObject([3, { running: false, state: "stopped", ...held }]);
}, 60_000);

it("counts runs in /metrics, behind the token, and fails /health when the last relay goes", async () => {
  const relay = await serveRelay();
  const model = await serveModel(({ role }) => (role === "tool" ? { content: "Done." } : calling("made_up")));
  const home = makeHome({ relays: [relay.url], llm: model.llm });
  const { ready } = await home.start();
  const get = (path, headers) => fetch(`http://127.0.0.1:${ready.port}${path}`, { headers });
  await home.run(["ask", "Go."]);
  expect((await get("/metrics")).status).toBe(401);
  const metrics = await (await get("/metrics", { authorization: `Bearer ${home.read("token").trim()}` })).text();
  expect(metrics.split("\n")).toEqual(
    expect.arrayContaining([
      'didactyl_messages_total{via="nip17"} 1',
      'didactyl_outcomes_total{status="answered"} 1',
      'didactyl_tool_calls_total{tool="unknown",result="failed"} 1',
      'didactyl_run_duration_seconds_bucket{le="300"} 1',
      `didactyl_relay_connected{relay="${relay.url}"} 1`,
      "didactyl_today_model_requests 2",
    ]),
  );
  expect(await (await get("/health")).json()).toEqual({ ok: true, role: "active", relays: { connected: 1, total: 1 } });
  relay.faults.down = true;
  await vi.waitFor(async () => expect((await get("/health")).status).toBe(503), 10_000);
}, 60_000);

it("is healthy on standby only while another runtime is active", () => {
  const relays = [{ state: "connected" }];
  const roles = [{ role: "standby", activeElsewhere: "tab" }, { role: "standby" }, { role: "viewer" }];
  expect(roles.map((role) => healthOf({ relays, ...role }).ok)).toEqual([true, false, false]);
  expect(healthOf(undefined)).toMatchObject({ ok: false, role: "starting" });
});

it("is unhealthy while storage fails, or no connected relay delivers DMs, and names neither file nor relay", () => {
  const [sound, deaf] = [{ state: "connected" }, { state: "connected", withholdsDms: "no sign-in" }];
  const health = (relays, storageError) => healthOf({ role: "active", relays, storageError });
  expect([[sound, deaf], [deaf], [deaf, { state: "down" }]].map((relays) => health(relays).ok)).toEqual([
    true,
    false,
    false,
  ]);
  expect(health([sound], "/home/me/a.db is full")).toMatchObject({
    ok: false,
    reason: expect.not.stringContaining("/home"),
  });
});

it("escapes labels and bounds their number", () => {
  const listeners = {};
  const metrics = collectMetrics(() => undefined);
  metrics.watch({ on: (name, listener) => (listeners[name] = listener) });
  for (let index = 0; index < 1000; index++) listeners.warning({ code: `a"b\\c\n${index}` });
  const series = metrics.render().match(/^didactyl_warnings_total.*/gm);
  expect([series.length, series[0], series.at(-1)]).toEqual([
    201,
    String.raw`didactyl_warnings_total{code="a\"b\\c\n0"} 1`,
    'didactyl_warnings_total{code="other"} 800',
  ]);
});
