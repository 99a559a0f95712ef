// Runs the built daemon as real processes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, vi } from "vitest";

const entry = fileURLToPath(new URL("../dist/didactyl.js", import.meta.url));

/** A home that lasts for one test. An object is written as its config with a free port, and text as it is. */
export function makeHome(config = {}, prefix = join(tmpdir(), "didactyl-cli-")) {
  const folder = mkdtempSync(prefix);
  const children = [];
  onTestFinished(async () => {
    for (const { child } of children) child.kill("SIGKILL");
    await Promise.all(children.map(({ ended }) => ended));
    rmSync(folder, { recursive: true });
  });
  const path = (name) => join(folder, name);
  writeFileSync(
    path("config.json"),
    typeof config === "string" ? config : JSON.stringify({ http: { port: 0 }, ...config }),
  );

  function launch(args, env = {}, input = "") {
    const child = spawn(process.execPath, [entry, ...args, "--home", folder], {
      env: { PATH: process.env.PATH, ...env },
    });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) child[name].on("data", (data) => (output[name] += data));
    child.stdin.end(input);
    const launched = { child, output, ended: once(child, "close").then(([code]) => ({ code, ...output })) };
    children.push(launched);
    return launched;
  }
  async function start(env, patienceMs = 20_000) {
    const { child, output, ended } = launch(["start", "--log", "json"], env);
    await vi.waitFor(() => expect(output.stdout + output.stderr).toMatch(/"event":"ready".*\n/), patienceMs);
    const events = () =>
      output.stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
    const stop = (signal = "SIGTERM") => child.kill(signal) && ended;
    return { ready: events().find(({ event }) => event === "ready"), events, stop };
  }
  return {
    folder,
    path,
    start,
    launch,
    read: (name) => readFileSync(path(name), "utf8"),
    run: (...args) => launch(...args).ended,
  };
}
