import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { CallContext } from "@didactyl/core";
import { memoryStorage } from "@didactyl/nostr";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { callTool } from "../../test/call.ts";
import { parseConfig } from "../config/load.ts";
import { locateHome } from "../home/home.ts";
import { createLog } from "../log.ts";
import { localTools } from "./local.ts";
import { type ShellOptions, shellTool } from "./shell.ts";

const hasSandbox = spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]).status === 0;
let root: string;
beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), "shell-"));
  mkdirSync(join(root, "data/home"), { recursive: true });
  for (const file of ["data/home/key", "data/config.json"]) writeFileSync(join(root, file), "SECRET");
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(root, { recursive: true });
});

async function shell(options: Partial<ShellOptions>) {
  const made = await shellTool({
    timeoutSeconds: 20,
    maxOutputBytes: 4000,
    allowlist: [],
    sandbox: "required",
    network: false,
    workingDirectory: join(root, "work"),
    home: join(root, "data/home"),
    hidden: [join(root, "data/config.json")],
    ...options,
  });
  const run = async (command: string, signal = new AbortController().signal) =>
    (await made.tool.run({ command }, { signal, maxOutputBytes: 65_536 } as CallContext)) as { output: string };
  return { ...made, run };
}

const nap = `sleep 60.${process.pid}`;
const napping = () => execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" }).split("\n").includes(nap);

describe.each(hasSandbox ? (["off", "required"] as const) : (["off"] as const))("with the sandbox %s", (sandbox) => {
  it("runs in the working directory with a clean environment", async () => {
    vi.stubEnv("ANY_NAME", "SECRET");
    const { run } = await shell({ sandbox });
    expect(await run("echo $((6*7)) > n; cat; cat n >&2; exit 3")).toEqual({ exit_code: 3, output: "42\n" });
    expect(readFileSync(join(root, "work/n"), "utf8")).toBe("42\n");
    const { output } = await run("env");
    expect(output).toContain("PATH=");
    expect(output).not.toContain("SECRET");
  });

  it("leaves no child behind after a timeout, an exit or a stop", async () => {
    const hasty = await shell({ sandbox, timeoutSeconds: 0.5 });
    expect(await hasty.run(`trap '' TERM; ${nap} & ${nap}`)).toMatchObject({
      success: false,
      error: expect.stringContaining("timed out"),
    });
    const { run } = await shell({ sandbox });
    expect(await run(`${nap} &`)).toMatchObject({ exit_code: 0 });
    await expect.poll(napping).toBe(false);
    const stop = new AbortController();
    const running = run(`${nap} & ${nap}`, stop.signal);
    await expect.poll(napping, { timeout: 10_000 }).toBe(true);
    stop.abort(new Error("stopped"));
    await expect(running).rejects.toThrow("stopped");
    await expect.poll(napping).toBe(false);
  });

  it("lets a job's command outlast the usual time and output, and keeps the end", async () => {
    const { tool } = await shell({ sandbox, timeoutSeconds: 0.01 });
    const call = { signal: new AbortController().signal, maxOutputBytes: 65_536, isBackground: true } as CallContext;
    const result = await tool.run({ command: "sleep 0.05; seq 20000" }, call);
    expect(result).toEqual({ exit_code: 0, output: expect.stringMatching(/^1\n2\n.*left out.*19999\n20000\n$/s) });
    expect(JSON.stringify(result).length).toBeLessThan(4000);
  });

  it("ends endless output, between two characters", async () => {
    const { run } = await shell({ sandbox, maxOutputBytes: 12 });
    expect(await run("yes 🦕")).toEqual({ success: false, error: expect.stringContaining("cut"), output: "🦕\n🦕\n" });
  });
});

describe("an allowlist", () => {
  it("passes quoted text as it is", async () => {
    const { run } = await shell({ sandbox: "off", allowlist: [" printf  %s "] });
    const text = fc.string({ unit: fc.constantFrom(..."a $`;|&#*\\\"'\n(é") });
    const property = fc.asyncProperty(text, async (value) => {
      expect((await run(`printf %s '${value.replaceAll("'", `'"'"'`)}'`)).output).toBe(value);
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
    expect((await run("printf %s * `id`")).output).toBe("*`id`");
  });

  it.each([
    ...["touch x", "./echo", "echoes", "git push", "A=1 echo", "''"].map((command) => [command, "allowlist"]),
    ...["echo; touch x", "echo > x", "echo $(touch x)", "echo $HOME", "echo a#b"].map((command) => [
      command,
      "No shell",
    ]),
    ...["echo\ntouch x", "echo it's"].map((command) => [command, "one line"]),
  ])("refuses %j", async (command, reason) => {
    const { run } = await shell({ sandbox: "off", allowlist: ["echo", "git status", ""] });
    await expect(run(command)).rejects.toThrow(reason);
  });
});

it("says when there is no sandbox, and runs nothing if one is required", async () => {
  vi.stubEnv("PATH", root);
  const required = await shell({});
  await expect(required.run(": > x")).rejects.toThrow(/required.*bubblewrap/);
  expect(existsSync(join(root, "work/x"))).toBe(false);
  const auto = await shell({ sandbox: "auto" });
  expect(auto.warning).toMatch(/no sandbox: bubblewrap/);
  expect(auto.tool.reads).toEqual(["private", "foreign"]);
  expect((await auto.run("echo hi")).output).toBe("hi\n");
});

describe.runIf(hasSandbox)("the sandbox", () => {
  it.each(["work", "data/home/work", "."])("hides the home and the config when working in %s", async (folder) => {
    const { run, warning } = await shell({ workingDirectory: join(root, folder) });
    await run(`echo x > ${root}/data/home/key; echo x > ${root}/data/config.json; mv ${root}/data ${root}/moved`);
    expect((await run(`grep -rh SECRET ${root} 2>/dev/null; echo ok > made; cat made`)).output).toBe("ok\n");
    for (const file of ["data/home/key", "data/config.json"])
      expect(readFileSync(join(root, file), "utf8")).toBe("SECRET");
    expect(warning).toBeUndefined();
  });

  it("hides a key file that the home only links to", async () => {
    const home = locateHome({ home: join(root, "data/home") });
    mkdirSync(join(root, "work"));
    writeFileSync(join(root, "work/key"), "SECRET");
    symlinkSync(join(root, "work/key"), home.keyFile);
    const tools = { shell: { enabled: true, sandbox: "required", working_directory: join(root, "work") } };
    const { config } = parseConfig(JSON.stringify({ tools }), "config.json");
    const { pack } = await localTools(
      config.tools,
      home,
      createLog("json", () => {}),
    );
    const shell = pack({ storage: memoryStorage }).tools.at(-1);
    expect((await callTool(shell, { command: "cat key 2>/dev/null; ls" })).output).toBe("key\n");
  });

  it("refuses to work in the home itself", async () => {
    await expect(shell({ workingDirectory: join(root, "data/home/") })).rejects.toThrow("working_directory");
  });

  it("shows no other process, and the rest of the disk read-only", async () => {
    const { run } = await shell({});
    const probe = `test -e /proc/${process.pid}/environ && echo seen; test -w '${import.meta.dirname}' && echo writable; echo end`;
    expect((await run(probe)).output).toBe("end\n");
  });

  it.each([false, true])("with network %s is labelled to match what it reaches", async (network) => {
    const server = createServer((_, response) => response.end()).listen(0, "127.0.0.1");
    onTestFinished(() => void server.close());
    await once(server, "listening");
    const { run, tool } = await shell({ network });
    const { port } = server.address() as AddressInfo;
    const { output } = await run(`bash -c ': > /dev/tcp/127.0.0.1/${port}' 2>/dev/null && echo reached`);
    expect([output, tool.reads]).toEqual(network ? ["reached\n", ["private", "foreign"]] : ["", ["private"]]);
  });
});
