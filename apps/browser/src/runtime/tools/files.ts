import type { Tool } from "@didactyl/core";
import { fileTools } from "@didactyl/tools-local";
import { DidactylError, type LocalStorage } from "@didactyl/util";
import { CLICK_TIMEOUT_MS, type Clicks } from "../clicks.ts";
import type { Folder, FolderHandle } from "../folder.ts";
import { folderWorkspace } from "./workspace.ts";

/** The file tools in the picked folder. A call asks for one if there is none, or if the browser's leave has lapsed. */
export function folderTools(folder: Folder, clicks: Clicks, marks: LocalStorage): Tool[] {
  async function allowed(): Promise<FolderHandle | undefined> {
    const handle = folder.handle();
    return (await handle?.queryPermission({ mode: "readwrite" })) === "granted" ? handle : undefined;
  }
  async function root(): Promise<FolderHandle> {
    const handle = await allowed();
    if (handle) return handle;
    throw new DidactylError("no_folder", "The user has not given access to a folder.");
  }
  async function askForAccess(signal: AbortSignal): Promise<void> {
    const name = folder.name();
    if (name === undefined)
      await clicks.request("Pick a folder for the agent's files", { type: "pick-folder" }, signal);
    else await clicks.request(`Let the agent use the folder "${name}"`, { type: "allow-folder" }, signal);
    await folder.load();
  }
  return fileTools(folderWorkspace(root, marks)).map((tool) => ({
    ...tool,
    timeoutMs: CLICK_TIMEOUT_MS,
    async run(input, call) {
      if (!(await allowed())) await askForAccess(call.signal);
      return tool.run(input, call);
    },
  }));
}
