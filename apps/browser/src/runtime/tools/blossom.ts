import type { ToolPack } from "@didactyl/agent";
import { blossomTools } from "@didactyl/tools-blossom";
import type { Folder } from "../folder.ts";
import { readPdf } from "./pdf.ts";
import { folderWorkspace } from "./workspace.ts";

const NO_ACCESS = "The user has not given access to a folder. local_file_read asks for it.";

/** The Blossom tools over the picked folder. They never ask for one, since an attachment must not wait for a click. */
export function pageBlossomTools(folder: Folder | undefined): ToolPack {
  return blossomTools({
    readPdf,
    workspace: folder && ((host) => folderWorkspace(folder, host.storage("workspace"), NO_ACCESS)),
  });
}
