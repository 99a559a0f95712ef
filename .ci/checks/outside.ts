// A user's machine: a folder outside the checkout, in which npm has installed the packed tarballs.
import { execFile } from "node:child_process";
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { serveRegistry } from "./registry.ts";
import { libraries, published, root } from "./workspace.ts";

/** What the documentation tells an embedder to install beside the packages. */
const COMPANIONS = ["ws", "zod", "libsql", "@types/node", "@types/ws"];

/** Passes on only PATH, so that no setting of the npm that runs the tests applies. A failure has all the output. */
export function run(command, args, { cwd, env = {} }) {
  return promisify(execFile)(command, args, { cwd, env: { PATH: process.env.PATH, ...env }, timeout: 240_000 }).catch(
    (error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`)),
  );
}

export const tarballOf = (folder, { name, version }) =>
  join(folder, `${name.replace("@", "").replace("/", "-")}-${version}.tgz`);

/** Installs the libraries in `project` and the command under `global`, both inside `folder`. */
export async function installOutside(folder) {
  const filters = published.flatMap(({ manifest }) => ["--filter", manifest.name]);
  const pnpm = join(root, "node_modules/pnpm/bin/pnpm.cjs");
  await run(process.execPath, [pnpm, ...filters, "pack", "--pack-destination", folder], { cwd: root });

  const cwd = join(folder, "project");
  mkdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  const types = ["node", "ws"].map((name) => realpathSync(join(root, "node_modules/@types", name)));
  const registry = await serveRegistry([...published.map((each) => each.folder), join(root, "examples"), ...types]);
  const flags = ["--registry", registry.url, "--no-audit", "--no-fund", "--no-update-notifier"];
  const install = (...args) => run("npm", ["install", ...flags, ...args], { cwd, env: { HOME: folder } });
  const daemon = published.find(({ id }) => id === "daemon");
  await Promise.all([
    install(...libraries.map(({ manifest }) => tarballOf(folder, manifest)), ...COMPANIONS),
    install("--global", "--prefix", join(folder, "global"), tarballOf(folder, daemon.manifest)),
  ]).finally(registry.close);
}
