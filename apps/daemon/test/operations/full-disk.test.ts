import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { openSync, readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { testPerson } from "@didactyl/nostr/testing";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { expect, it, onTestFinished, vi } from "vitest";
import { serveRelay } from "../../../../apps/browser/test/servers.ts";
import { makeHome } from "../home.ts";

const entry = fileURLToPath(new URL("../../dist/didactyl.js", import.meta.url));

// A limit of 0 on the size of files makes every write fail, as a full disk does. Only Linux can set it from outside.
it.runIf(process.platform === "linux")(
  "outlives a full disk that also holds its log, says so in /health and status, and recovers",
  async () => {
    const [relay, secret] = [await serveRelay(), generateSecretKey()];
    const admin = testPerson(relay);
    const home = makeHome({ admin: admin.pubkey, relays: [relay.url] });
    const log = openSync(home.path("log"), "a");
    const daemon = spawn(process.execPath, [entry, "--log", "json", "--home", home.folder], {
      env: { DIDACTYL_NSEC: Buffer.from(secret).toString("hex") },
      stdio: ["ignore", log, log],
    });
    const ended = once(daemon, "close");
    onTestFinished(() => daemon.kill("SIGKILL") && ended);
    const eventually = (check) => vi.waitFor(check, { timeout: 40_000, interval: 100 });
    const { port } = await eventually(() => JSON.parse(home.read("log").match(/.*"ready".*/)[0]));
    const health = async () => (await fetch(`http://127.0.0.1:${port}/health`)).json();
    const limit = (size) => execFileSync("prlimit", ["--pid", `${daemon.pid}`, `--fsize=${size}:`]);

    limit(0);
    await admin.send(getPublicKey(secret), "/help", "nip04");
    await eventually(async () =>
      expect(await health()).toMatchObject({ ok: false, reason: expect.stringContaining("disk") }),
    );
    expect(await home.run(["status"])).toMatchObject({
      code: 3,
      stdout: expect.stringMatching(/Make room on its disk.*Storage +failing/s),
    });
    expect(readdirSync(home.folder).filter((name) => name.endsWith(".tmp"))).toEqual([]);

    limit("unlimited");
    await eventually(() => expect(admin.inbox.map(({ text }) => text).join()).toContain("/status"));
    await eventually(async () => expect(await health()).toMatchObject({ ok: true }));
    expect(await home.run(["status"])).toMatchObject({ code: 0 });
    daemon.kill();
    expect(await ended).toEqual([0, null]);
    expect(home.read("log")).toContain('"event":"stopped"');
  },
  90_000,
);

// The first limit is too small for the key, and the second for the database.
it.runIf(process.platform === "linux")(
  "says why a first start on a full disk fails, and leaves nothing that stops the next",
  async () => {
    const home = makeHome();
    const startWithin = (bytes) =>
      spawnSync("prlimit", [`--fsize=${bytes}`, process.execPath, entry, "--home", home.folder], {
        encoding: "utf8",
        env: { PATH: process.env.PATH },
        timeout: 30_000,
      });
    const failed = (file) => ({ status: 1, stderr: expect.stringMatching(`/${file} .*the disk has room`) });
    expect(startWithin(150)).toMatchObject(failed("key.json"));
    expect(startWithin(1000)).toMatchObject({ ...failed("npub\\w+.db"), stdout: expect.stringContaining("key.json") });
    expect((await home.start()).ready.npub).toMatch(/^npub1/);
  },
  60_000,
);
