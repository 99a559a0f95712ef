// A user's machine: a folder outside the checkout, in which npm has installed the packed tarballs.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { serveRegistry } from "./registry.ts";
import { libraries, manifestIn, published, root } from "./workspace.ts";

/** What the documentation tells an embedder to install beside the packages. */
const COMPANIONS = ["ws", "zod", "libsql", "@types/node", "@types/ws"];

/** The libraries' optional peers, and what else the examples import. */
const PEERS = [
  ...libraries.flatMap(({ manifest }) => Object.keys(manifest.peerDependenciesMeta ?? {})),
  ...Object.keys(manifestIn(join(root, "examples")).dependencies),
].filter((name) => !name.startsWith("@didactyl/"));

/** Two projects with the same libraries. `plain` has only their dependencies and the companions. */
export const projectsIn = (folder) => ({ plain: join(folder, "project"), withPeers: join(folder, "with-peers") });

/** Passes on only PATH, so that no setting of the npm that runs the tests applies. A failure has all the output. */
export function run(command, args, { cwd, env = {} }) {
  const running = promisify(execFile)(command, args, {
    cwd,
    env: { PATH: process.env.PATH, ...env },
    timeout: 240_000,
  });
  const ended = running.catch((error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`)));
  return Object.assign(ended, { child: running.child });
}

export const tarballOf = (folder, { name, version }) =>
  join(folder, `${name.replace("@", "").replace("/", "-")}-${version}.tgz`);

/** Installs the libraries in both projects and the command under `global`, all inside `folder`. */
export async function installOutside(folder) {
  const filters = published.flatMap(({ manifest }) => ["--filter", manifest.name]);
  const pnpm = join(root, "node_modules/pnpm/bin/pnpm.cjs");
  await run(process.execPath, [pnpm, ...filters, "pack", "--pack-destination", folder], { cwd: root });

  const { plain, withPeers } = projectsIn(folder);
  mkdirSync(plain);
  writeFileSync(join(plain, "package.json"), '{ "type": "module" }');
  const types = ["node", "ws"].map((name) => realpathSync(join(root, "node_modules/@types", name)));
  const registry = await serveRegistry([...published.map((each) => each.folder), join(root, "examples"), ...types]);
  const flags = ["--registry", registry.url, "--no-audit", "--no-fund", "--no-update-notifier"];
  const install = (cwd, ...args) => run("npm", ["install", ...flags, ...args], { cwd, env: { HOME: folder } });
  const daemon = published.find(({ id }) => id === "daemon");
  async function installLibraries() {
    await install(plain, ...libraries.map(({ manifest }) => tarballOf(folder, manifest)), ...COMPANIONS);
    cpSync(plain, withPeers, { recursive: true, verbatimSymlinks: true });
    await install(withPeers, ...new Set(PEERS));
  }
  await Promise.all([
    installLibraries(),
    install(plain, "--global", "--prefix", join(folder, "global"), tarballOf(folder, daemon.manifest)),
  ]).finally(registry.close);
}
