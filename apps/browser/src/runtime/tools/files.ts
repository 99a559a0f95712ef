import type { Tool, ToolSet } from "@didactyl/core";
import { createTrust, fileTools } from "@didactyl/tools-local";
import type { LocalStorage } from "@didactyl/util";
import { CLICK_TIMEOUT_MS, type Clicks } from "../clicks.ts";
import type { Folder } from "../folder.ts";
import { readPdf } from "./pdf.ts";
import { folderWorkspace, grantedFolder } from "./workspace.ts";

const NO_ACCESS = "The user has not given access to a folder.";

/**
 * The file tools in the picked folder, and `/trust`. A call asks the user to pick one, or to renew the browser's permission, if
 * needed.
 */
export function folderTools(folder: Folder, clicks: Clicks, marks: LocalStorage): ToolSet {
  async function askForAccess(signal: AbortSignal): Promise<void> {
    const name = folder.name();
    if (name === undefined)
      await clicks.request("Pick a folder for the agent's files", { type: "pick-folder" }, signal);
    else await clicks.request(`Let the agent use the folder "${name}"`, { type: "allow-folder" }, signal);
    await folder.load();
  }
  const workspace = folderWorkspace(folder, marks, NO_ACCESS);
  const trust = createTrust(workspace);
  const withAccess = (tool: Tool): Tool => ({
    ...tool,
    timeoutMs: CLICK_TIMEOUT_MS,
    async run(input, call) {
      if (!(await grantedFolder(folder))) await askForAccess(call.signal);
      return tool.run(input, call);
    },
  });
  return { ...trust.toolSet, tools: fileTools(workspace, trust, readPdf).map(withAccess) };
}
