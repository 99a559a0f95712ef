import { accessSync, constants, existsSync, readdirSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { dirname, join } from "node:path";
import { quote } from "shell-quote";
import * as z from "zod";
import type { Config } from "../config/schema.ts";
import { resolvePath } from "../home/files.ts";
import type { Home } from "../home/home.ts";
import type { RunInfo } from "../home/running.ts";
import { serveHttp } from "../http/server.ts";
import { tokenFile } from "../http/token.ts";
import { shellTool } from "../tools/shell.ts";
import { runBounded } from "../tools/shell-process.ts";
import { sandboxed } from "../tools/shell-sandbox.ts";
import { fail, ok, skip, type Verdict, warn } from "./finding.ts";

const healthSchema = z.object({ ok: z.boolean(), role: z.string(), reason: z.string().optional() });

export async function checkFiles(home: Home, configHoldsSecrets: boolean): Promise<Verdict> {
  if (!existsSync(home.folder)) return skip(`There is no ${home.folder} yet.`);
  accessSync(home.folder, constants.R_OK | constants.W_OK);
  // Permissions say nothing of a full disk.
  const probe = join(home.folder, `doctor-${process.pid}.tmp`);
  try {
    writeFileSync(probe, "Is there room?", { mode: 0o600, flush: true });
  } finally {
    rmSync(probe, { force: true });
  }
  if (process.platform === "win32") return skip("Access lists on Windows are not checked.");
  const modeOf = (path: string): number => statSync(path).mode;
  const sessions = readdirSync(home.folder).filter((name) => name.startsWith("bunker-"));
  const secret = [home.keyFile, home.ownerKeyFile, tokenFile(home), home.dataFolder];
  const open = [...secret, ...sessions.map((name) => join(home.folder, name)), home.configFile, home.folder]
    .filter(existsSync)
    .filter((path) => {
      const mayBeRead = path === home.folder || (path === home.configFile && !configHoldsSecrets);
      const reachable = modeOf(dirname(realpathSync(path))) & 0o011;
      return reachable && modeOf(path) & (mayBeRead ? 0o022 : 0o066);
    });
  if (open.length === 0) return ok("The home is writable, and its secrets are closed to other users.");
  return fail(`Other users can read or change ${open.join(", ")}.`, `Run: ${quote(["chmod", "go-rwx", ...open])}`);
}

export async function checkPort({ http }: Config, daemon: RunInfo | undefined, ms: number): Promise<Verdict> {
  if (!http.enabled && !daemon?.port) return skip("http.enabled is false.");
  if (!daemon) {
    const unused = { token: "", routes: [], upgrade() {}, onError() {} };
    (await serveHttp({ host: http.host, port: http.port, ...unused })).close();
    return ok(`${http.port ? `Port ${http.port}` : "A port"} on ${http.host} is free.`);
  }
  if (!daemon.port) return warn("The running daemon has no port.", "Restart it to apply http.enabled.");
  const host = { "0.0.0.0": "127.0.0.1", "::": "::1" }[http.host] ?? http.host;
  const url = new URL("/health", daemon.page ?? `http://${isIPv6(host) ? `[${host}]` : host}:${daemon.port}`);
  const response = await fetch(url, { signal: AbortSignal.timeout(ms) }).catch(() => undefined);
  if (!response) return fail(`The daemon does not answer at ${url}.`, "Read its log, and restart it.");
  const { ok: healthy, role, reason } = healthSchema.parse(await response.json());
  if (healthy) return ok(`The daemon answers at ${url}, and is ${role === "standby" ? "standing by" : role}.`);
  return fail(
    `${url} says: ${reason}`,
    "Mend the disk or the relays that fail here. If none does, restart the daemon.",
  );
}

export async function checkSandbox({ tools }: Config, home: Home, timeoutMs: number): Promise<Verdict> {
  const { shell } = tools;
  if (!tools.enabled || !shell.enabled) return skip("The shell is off.");
  const folder = resolvePath(shell.working_directory ?? home.workspace, dirname(home.configFile));
  const hidden = [home.folder, home.configFile];
  const bounds = { timeoutMs, maxOutputBytes: 500 };
  const { warning } = await shellTool({
    ...shell,
    ...bounds,
    hidden,
    timeoutSeconds: shell.timeout_seconds,
    workingDirectory: folder,
    home: home.folder,
  });
  if (warning && shell.sandbox === "off") return warn(warning, 'Set tools.shell.sandbox to "required".');
  if (warning) {
    return fail(
      warning,
      'On Linux, install bubblewrap and allow user namespaces. Else switch the shell off, or accept the risk with tools.shell.sandbox "off".',
    );
  }
  const cwd = realpathSync(folder);
  const script = 'test -w . && for file; do test ! -s "$file" || exit 1; done';
  const secrets = [home.keyFile, home.ownerKeyFile, home.configFile, tokenFile(home)];
  const { network } = shell;
  const argv = sandboxed(["/bin/sh", "-c", script, "sh", ...secrets], { workingDirectory: cwd, hidden, network });
  const { status } = await runBounded(argv, { ...bounds, cwd });
  if (status === 0) return ok("A command ran in bubblewrap, and saw neither the keys nor the config.");
  return fail(
    "A command in the sandbox could see a secret, or could not write to its folder.",
    "Set tools.shell.working_directory to a writable folder that holds nothing of the agent's.",
  );
}
