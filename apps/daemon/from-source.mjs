// `npm start`: installs and builds whatever is out of date, then becomes the daemon.
// With --prepare it stops after the build. npm runs that when it installs the project from a git URL.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const inRoot = (...parts) => join(root, ...parts);
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const preparing = process.argv[2] === "--prepare";
// pnpm runs `prepare` after every install in a clone, where nobody has asked for a build.
if (preparing && basename(process.env.npm_execpath ?? "").startsWith("pnpm")) process.exit();

// npm hands its flags down. Those of `npm install -g` would send the steps' own installs elsewhere.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_config_(global|location|prefix)$/i.test(name)),
);

function step(title, command) {
  console.error(`${title}…`);
  const { status, stdout, stderr } = spawnSync(command, { cwd: root, env, shell: true, encoding: "utf8" });
  if (status === 0) return;
  console.error(`${stdout}${stderr}\n${title} failed: ${command}`);
  process.exit(1);
}

const installedLock = inRoot("node_modules/.pnpm/lock.yaml");
const lockText = (path) => readFileSync(path, "utf8").replaceAll("\r", "");
if (!existsSync(installedLock) || lockText(installedLock) !== lockText(inRoot("pnpm-lock.yaml"))) {
  // The build tools are dev dependencies, which NODE_ENV=production would leave out.
  step("Installing", "npm run -s setup -- --prod=false");
}

const sources = ["apps", "packages"]
  .flatMap((group) => readdirSync(inRoot(group)).map((name) => inRoot(group, name, "src")))
  .filter(existsSync)
  .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)));
const builtAt = changedAt(inRoot("apps/daemon/dist/didactyl.js"));
if ([installedLock, inRoot("apps/daemon/tsup.config.ts"), ...sources].some((path) => changedAt(path) > builtAt)) {
  step("Building the page", "npm run -s build --prefix apps/browser");
  step("Building", "npm run -s build --prefix apps/daemon");
}
if (preparing) process.exit();

// npm runs scripts in the project's root, but relative paths mean where the command was typed.
process.chdir(process.env.INIT_CWD ?? ".");
await import("./dist/didactyl.js");
