import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { serveRelay } from "../../browser/test/servers.ts";
import { makeHome } from "./home.ts";

const hasSandbox = spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]).status === 0;
const PROBE = `require("net").connect(process.argv[2], () => process.exit(console.log("reached")))
  .on("error", ({ code }) => console.log(code));`;

// The worst case for the tools: their working directory holds both the home and the folder for temporary files.
it.runIf(process.platform !== "win32").each([
  ["a short path", "home"],
  ["a path too long for a socket", "ü".repeat(50)],
])(
  "serves commands in a home with %s, and keeps other users and the agent's tools out",
  async (_, name) => {
    const work = mkdtempSync(join(tmpdir(), "d-"));
    onTestFinished(() => rmSync(work, { recursive: true }));
    mkdirSync(join(work, "tmp"));
    writeFileSync(join(work, "probe.cjs"), PROBE);
    const tools = { shell: { enabled: true, network: true, working_directory: work } };
    const home = makeHome({ http: { enabled: false }, relays: [(await serveRelay()).url], tools }, join(work, name));
    const daemon = await home.start({ TMPDIR: join(work, "tmp") });
    const socket = daemon.ready.socket ?? home.path("control.sock");
    expect(socket.startsWith(name === "home" ? home.folder : join(work, "tmp"))).toBe(true);
    expect(statSync(socket).mode & 0o077).toBe(0);

    const probe = ["probe.cjs", socket];
    expect(String(spawnSync(process.execPath, probe, { cwd: work }).stdout)).toBe("reached\n");
    const command = [process.execPath, ...probe].join(" ");
    const path = relative(work, socket);
    const calls = [
      `/local_file_read ${JSON.stringify({ path })}`,
      `/local_file_write ${JSON.stringify({ path, content: "" })}`,
      `/local_shell_exec ${JSON.stringify({ command })}`,
    ];
    const [read, written, ran] = (await home.run(["chat"], {}, calls.join("\n"))).stdout.split("\n");
    expect([read, written]).toEqual(Array(2).fill(expect.stringContaining("no tool may touch")));
    if (hasSandbox) expect(ran).toContain("ENOENT");

    expect(JSON.parse((await home.run(["status", "--json"])).stdout)).toMatchObject({ pid: daemon.ready.pid });
    await daemon.stop();
    expect([existsSync(socket), readdirSync(join(work, "tmp"))]).toEqual([false, []]);
  },
  60_000,
);

it("imports a skill into the daemon itself while no relay is up, and not into another agent", async () => {
  const relay = await serveRelay();
  const home = makeHome({ http: { enabled: false }, relays: [relay.url] });
  const daemon = await home.start();
  relay.faults.down = true;
  const content = "Grüße 🦕\u2028".repeat(1500).trim();
  writeFileSync(home.path("long.md"), content);
  const imported = await home.run(["skill", "import", home.path("long.md")]);
  expect(imported).toMatchObject({ code: 0, stdout: expect.stringContaining("Imported long") });
  expect(JSON.parse((await home.run(["status", "--json"])).stdout)).toMatchObject({
    pid: daemon.ready.pid,
    skills: [{ name: "long" }],
  });
  expect(JSON.parse((await home.run(["skill", "list", "--json"])).stdout)).toMatchObject([{ d: "long", content }]);
  expect(await home.run(["skill", "list"], { DIDACTYL_NSEC: "11".repeat(32) })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Another agent, ${daemon.ready.npub}`),
  });

  rmSync(home.path("control.sock"));
  const { code, stdout } = await home.run(["status", "--json"]);
  expect([code, JSON.parse(stdout)]).toMatchObject([3, { state: "unresponsive", pid: daemon.ready.pid }]);
}, 60_000);
