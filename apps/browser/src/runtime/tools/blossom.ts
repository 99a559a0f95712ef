import type { ToolPack } from "@didactyl/agent";
import { blossomTools } from "@didactyl/tools-blossom";
import { DidactylError } from "@didactyl/util";
import type { Folder, FolderHandle } from "../folder.ts";
import { folderWorkspace } from "./workspace.ts";

/** The Blossom tools over the picked folder. They never ask for one, since an attachment must not wait for a click. */
export function pageBlossomTools(folder: Folder | undefined): ToolPack {
  async function root(): Promise<FolderHandle> {
    const handle = folder?.handle();
    if (handle && (await handle.queryPermission({ mode: "readwrite" })) === "granted") return handle;
    throw new DidactylError("no_folder", "The user has not given access to a folder. local_file_read asks for it.");
  }
  return blossomTools({ workspace: folder && ((host) => folderWorkspace(root, host.storage("workspace"))) });
}
