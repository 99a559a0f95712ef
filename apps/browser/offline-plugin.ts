import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { type Plugin, transformWithOxc } from "vite";

const SOURCE = join(import.meta.dirname, "src/offline/service-worker.ts");
/** The host may replace the signer script after the build. */
const NOT_OURS = ["index.html", "sw.js", "signer.js"];

/** Writes sw.js, with the list of the built files and a hash of them, so that any change makes browsers update. */
export function offline(): Plugin {
  return {
    name: "offline",
    apply: "build",
    async writeBundle({ dir = "dist" }) {
      const names = readdirSync(resolve(dir), { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile())
        .map((entry) => relative(dir, join(entry.parentPath, entry.name)).replaceAll("\\", "/"))
        .sort();
      const hash = createHash("sha256");
      for (const name of names) hash.update(name).update(readFileSync(join(dir, name)));
      const build = { id: hash.digest("hex").slice(0, 16), files: names.filter((name) => !NOT_OURS.includes(name)) };
      const { code } = await transformWithOxc(readFileSync(SOURCE, "utf8"), SOURCE);
      // A classic script, since not every browser runs a module as a service worker.
      writeFileSync(join(dir, "sw.js"), `const BUILD = ${JSON.stringify(build)};\n${code.replace("export {};", "")}`);
    },
  };
}
