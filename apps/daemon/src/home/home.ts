import { join } from "node:path";
import envPaths from "env-paths";
import { resolvePath } from "./files.ts";

/** The flags that every command takes. */
export interface HomeFlags {
  home?: string;
  config?: string;
}

/** Where one agent's files are. */
export interface Home {
  folder: string;
  configFile: string;
  /** `--config` named the file, so its absence is a mistake. */
  configRequired: boolean;
  /** The `--home` and `--config` flags to put in a suggested command, so that it means this agent. */
  flags: string[];
  soulFile: string;
  keyFile: string;
  newKeyFile: string;
  ownerKeyFile: string;
  lockFile: string;
  runFile: string;
  socketFile: string;
  /** Holds one database for each key that has run here, so that no agent reads another's journal. */
  dataFolder: string;
  workspace: string;
}

export function locateHome(flags: HomeFlags): Home {
  const folder = resolvePath(flags.home?.trim() || envPaths("didactyl", { suffix: "" }).data);
  const configFile = flags.config ? resolvePath(flags.config) : join(folder, "config.json");
  const namesHome = flags.home && flags.home !== process.env.DIDACTYL_HOME;
  return {
    folder,
    configFile,
    flags: [...(namesHome ? ["--home", folder] : []), ...(flags.config ? ["--config", configFile] : [])],
    configRequired: Boolean(flags.config),
    soulFile: join(folder, "SYSTEM.md"),
    keyFile: join(folder, "key.json"),
    newKeyFile: join(folder, "new-key.json"),
    ownerKeyFile: join(folder, "owner-key.json"),
    lockFile: join(folder, "lock"),
    runFile: join(folder, "run.json"),
    socketFile: join(folder, "control.sock"),
    dataFolder: join(folder, "data"),
    workspace: join(folder, "workspace"),
  };
}
