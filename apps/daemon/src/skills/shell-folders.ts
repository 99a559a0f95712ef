// Copies of skills' files in the workspace, where the shell and the file tools find them. Nothing here runs a file.
import { lstat, readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import type { PackedFile, SkillFolders } from "@didactyl/core";
import type { DiskWorkspace } from "../tools/workspace-disk.ts";

const FOLDER = ".didactyl-skills";

async function holds(path: string, { bytes }: PackedFile): Promise<boolean> {
  const stats = await lstat(path).catch(() => undefined);
  return stats?.isFile() === true && stats.size === bytes.length && (await readFile(path)).equals(bytes);
}

/** `root` is the workspace's folder. Each write goes through the workspace, which keeps it inside and marks it. */
export function skillFolders(workspace: DiskWorkspace, root: string): SkillFolders {
  return {
    async place(name, files, { foreign }) {
      for (const file of files) {
        const path = join(FOLDER, name, file.path);
        // Archives and Windows lose the mode, so a script is also known by its first line.
        const executable = file.executable || Buffer.from(file.bytes.subarray(0, 2)).toString() === "#!";
        if (!(await holds(join(root, path), file))) await workspace.write(path, file.bytes, { foreign, executable });
      }
      return join(root, FOLDER, name);
    },
    async keepOnly(names) {
      for (const name of await readdir(join(root, FOLDER)).catch(() => []))
        if (!names.includes(name)) await workspace.removeFolder(join(FOLDER, name));
    },
  };
}
