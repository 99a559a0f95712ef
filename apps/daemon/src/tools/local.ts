import { dirname } from "node:path";
import type { ToolPack } from "@didactyl/agent";
import type { Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { createTrust, fileTools, httpFetchTool } from "@didactyl/tools-local";
import type { Config } from "../config/schema.ts";
import { makePrivateFolder, resolvePath } from "../home/files.ts";
import type { Home } from "../home/home.ts";
import { tokenFile } from "../http/token.ts";
import type { Log } from "../log.ts";
import { skillFolders } from "../skills/shell-folders.ts";
import { readPdf } from "./pdf.ts";
import { type DiskWorkspace, diskWorkspace } from "./workspace-disk.ts";

const NO_SHELL = "The shell is off. The owner can set tools.shell.enabled to true in the config file, and restart.";

export interface LocalTools {
  /** The file tools, `local_http_fetch`, and the shell if it is on. */
  pack: ToolPack;
  /** The same workspace, for other packs. */
  workspaceOf(host: Host): DiskWorkspace;
}

export async function localTools(
  { shell }: Config["tools"],
  home: Home,
  log: Log,
  alsoHidden: string[] = [],
): Promise<LocalTools> {
  const workingDirectory = resolvePath(shell.working_directory ?? home.workspace, dirname(home.configFile));
  makePrivateFolder(workingDirectory);

  // The home's files are named one by one, since any of them may be a link to somewhere else.
  const { folder, workspace: _, ...files } = home;
  const hidden = [...Object.values(files).filter((path) => typeof path === "string"), tokenFile(home), ...alsoHidden];

  let command: Tool | undefined;
  if (shell.enabled) {
    const { shellTool } = await import("./shell.ts");
    const { tool, warning } = await shellTool({
      ...shell,
      timeoutSeconds: shell.timeout_seconds,
      maxOutputBytes: shell.max_output_bytes,
      workingDirectory,
      home: folder,
      hidden,
    });
    if (warning) log.warn("shell", warning);
    command = tool;
  }

  let workspace: DiskWorkspace | undefined;
  function workspaceOf(host: Host): DiskWorkspace {
    workspace ??= diskWorkspace({ workingDirectory, home: folder, hidden }, host.storage("workspace"));
    return workspace;
  }
  return {
    workspaceOf,
    pack(host) {
      const files = workspaceOf(host);
      const trust = createTrust(files);
      return {
        ...trust.toolSet,
        tools: [
          httpFetchTool(host.fetch, undefined, readPdf),
          ...fileTools(files, trust, readPdf),
          ...(command ? [files.watched(command, trust)] : []),
        ],
        notSetUp: (): Record<string, string> => (command ? {} : { local_shell_exec: NO_SHELL }),
        skillFolders: command && skillFolders(files, workingDirectory),
        groups: { local: "read, edit, search files" },
      };
    },
  };
}
