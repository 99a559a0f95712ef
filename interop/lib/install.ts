import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { CACHE, cached } from "./cache.ts";

export const run = promisify(execFile);

/** Installs a package of conda-forge, and gives the folder of its programs. */
export async function fromCondaForge(name: string, version: string, build = "*"): Promise<string> {
  const prefix = await cached(`${name}-${version}`, async (folder) => {
    const spec = `${name}==${version}=${build}`;
    const places = ["--root-prefix", join(CACHE, "micromamba"), "--prefix", folder];
    const channel = ["--override-channels", "--channel", "conda-forge"];
    await run("micromamba", ["create", "--yes", "--quiet", ...places, ...channel, spec]).catch((cause) => {
      const why = cause.code === "ENOENT" ? "Install micromamba, and put it on PATH." : cause.message;
      throw new Error(`Could not install ${spec} from conda-forge. ${why}`, { cause });
    });
  });
  return join(prefix, "bin");
}

/** Builds a crate with its own lock file, but for the `updates`, and gives the folder of its programs. */
export async function fromCrates(name: string, version: string, updates: Record<string, string> = {}): Promise<string> {
  const root = await cached(`${name}-${version}`, async (folder) => {
    const source = join(folder, "source");
    // Unoptimised, it builds several times faster.
    const env = { ...process.env, CARGO_PROFILE_RELEASE_OPT_LEVEL: "0" };
    const cargo = (...args: string[]) => run("cargo", args, { cwd: source, env });
    try {
      await mkdir(source, { recursive: true });
      // This unpacks the crate in Cargo's home.
      await cargo("info", `${name}@${version}`);
      const registries = join(process.env.CARGO_HOME || join(homedir(), ".cargo"), "registry", "src");
      const copies = (await readdir(registries)).map((registry) => join(registries, registry, `${name}-${version}`));
      await cp(copies.find(existsSync) ?? "", source, { recursive: true });
      for (const [old, precise] of Object.entries(updates)) await cargo("update", old, "--precise", precise);
      await cargo("install", "--quiet", "--locked", "--path", ".", "--root", folder);
      await rm(source, { recursive: true });
    } catch (cause) {
      throw new Error(`Could not build ${name} ${version}. See interop/README.md for what it needs. ${cause}`, {
        cause,
      });
    }
  });
  return join(root, "bin");
}

/** Installs packages of PyPI into an environment of their own, and gives its Python. The first names it. */
export async function fromPyPI(...specs: [string, ...string[]]): Promise<string> {
  const root = await cached(specs[0].replace("==", "-"), async (folder) => {
    await run("python3", ["-m", "venv", folder]);
    await run(join(folder, "bin/pip"), ["install", "--quiet", ...specs]).catch((cause) => {
      throw new Error(`Could not install ${specs.join(", ")} from PyPI. ${cause.message}`, { cause });
    });
  });
  return join(root, "bin/python");
}

/** A folder that the user has to provide, and name in an environment variable. */
export function givenFolder(variable: string): string {
  const folder = process.env[variable];
  if (!folder || !existsSync(folder))
    throw new Error(`These tests need a folder in ${variable}. See interop/README.md.`);
  return folder;
}

/** A program that the user has to provide. */
export function onPath(name: string): string {
  const found = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  const program = found.find(existsSync);
  if (!program) throw new Error(`These tests need ${name} on PATH. See interop/README.md.`);
  return program;
}

/** Downloads a model's files, each given with its SHA-256, and gives their folder. */
export function fromHuggingFace(model: string, revision: string, files: Record<string, string>): Promise<string> {
  return cached(`${model.replace("/", "-")}-${revision.slice(0, 8)}`, async (folder) => {
    await mkdir(folder);
    for (const [file, sha256] of Object.entries(files)) {
      const url = `https://huggingface.co/${model}/resolve/${revision}/${file}`;
      try {
        const response = await fetch(url);
        if (!response.ok) throw new Error(`The answer was HTTP ${response.status}.`);
        const bytes = new Uint8Array(await response.arrayBuffer());
        if (createHash("sha256").update(bytes).digest("hex") !== sha256) throw new Error("Its SHA-256 has changed.");
        await writeFile(join(folder, file), bytes);
      } catch (cause) {
        throw new Error(`Could not download ${url}, which the tests need. ${cause}`, { cause });
      }
    }
  });
}
