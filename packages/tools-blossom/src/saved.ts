// The attachments that are kept in the workspace. Each is named after its hash, so the sender chooses no path, no other
// file is replaced, and a file that we saved can be told from any that the user has put there or changed.

import { DAY, messageOf } from "@didactyl/util";
import { type Bytes, sha256Of, workspaceOf } from "./content.ts";
import type { OpenFile, Setup, Workspace } from "./options.ts";

const FOLDER = "attachments";
const SAVED_NAME = /^[\da-f]{16}\.\w+$/;
const KEPT_MS = 30 * DAY * 1000;
const KEPT_BYTES = 500_000_000;

const stemOf = async (bytes: Bytes): Promise<string> => (await sha256Of(bytes)).slice(0, 16);

/** Undefined unless the path is a file that can be read. */
async function withFile<Value>(
  workspace: Workspace,
  path: string,
  use: (file: OpenFile) => Promise<Value>,
): Promise<Value | undefined> {
  try {
    const file = await workspace.open(path);
    return file.kind === "file" ? await use(file).finally(() => file.close()) : undefined;
  } catch {
    return undefined;
  }
}

/** Deletes what is too old, and then the oldest of what does not fit. `latest` always stays. */
async function prune(workspace: Workspace, latest: { name: string; size: number }, now: number): Promise<void> {
  const folder = await workspace.open(FOLDER);
  if (folder.kind === "file") return folder.close();
  const saved: { name: string; size: number; modifiedAt: number }[] = [];
  for (const name of folder.names ?? []) {
    if (!SAVED_NAME.test(name) || name === latest.name) continue;
    await withFile(workspace, `${FOLDER}/${name}`, async ({ size, modifiedAt = now }) =>
      saved.push({ name, size, modifiedAt }),
    );
  }
  let total = latest.size;
  for (const { name, size, modifiedAt } of saved.sort((one, other) => other.modifiedAt - one.modifiedAt)) {
    total += size;
    if (total <= KEPT_BYTES && now - modifiedAt <= KEPT_MS) continue;
    const path = `${FOLDER}/${name}`;
    const stem =
      size <= KEPT_BYTES &&
      (await withFile(workspace, path, async (file) => stemOf(new Uint8Array(await file.read(0, size)))));
    if (stem && name.startsWith(stem)) await workspace.remove?.(path);
    else total -= size;
  }
}

/** Gives a sentence for the model that says where the file is, or why it was not saved. */
export async function save(setup: Setup, bytes: Bytes, extension: string, signal: AbortSignal): Promise<string> {
  const name = `${await stemOf(bytes)}.${extension}`;
  try {
    const workspace = workspaceOf(setup);
    // First, so that it makes room on a full disk. It fails if there is no folder yet, and must not stop the save.
    if (workspace.remove) await prune(workspace, { name, size: bytes.length }, setup.host.clock.now()).catch(() => {});
    await workspace.write(`${FOLDER}/${name}`, bytes, { foreign: true, signal });
    return `It is saved in the working directory as ${FOLDER}/${name}`;
  } catch (error) {
    return `It was not saved: ${messageOf(error)}`;
  }
}
