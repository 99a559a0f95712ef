import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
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
