import { parseEnv } from "node:util";
import { type Fields, isFields, messageOf } from "@didactyl/util";
import { showKey } from "../config/jsonc.ts";
import { readText, resolvePath } from "../home/files.ts";
import { secretsInEntry, secretsOf } from "./config.ts";
import { inOurKeys } from "./spellings.ts";
import { isAgentsOwn, withVariables } from "./variables.ts";

interface Surroundings {
  /** The config file's folder. */
  folder: string;
  env: NodeJS.ProcessEnv;
  /** Throws what is wrong with an entry in our keys. */
  check(entry: unknown): void;
}

export interface SoundEntries {
  /** The config, with only the entries that can be used, each in our keys. */
  data: unknown;
  warnings: string[];
  /** The secrets in all entries, also in those that are off or skipped, and in their variables. */
  secrets: string[];
}

function withEnvFile({ env_file: path, ...entry }: Fields, folder: string): Fields {
  if (path === undefined) return entry;
  const text = typeof path === "string" ? readText(resolvePath(path, folder)) : undefined;
  if (text === undefined) throw new Error('There is no file where "envFile" points.');
  const { env = {} } = entry;
  // One file often serves the daemon and its servers.
  const fromFile = Object.entries(parseEnv(text)).filter(([name]) => !isAgentsOwn(name));
  return isFields(env) ? { ...entry, env: { ...Object.fromEntries(fromFile), ...env } } : entry;
}

/** Reads each entry of `mcp.servers` by itself, so that a bad one costs only that server. */
export function withSoundEntries(data: unknown, { folder, env, check }: Surroundings): SoundEntries {
  const warnings: string[] = [];
  const secrets: string[] = [];
  if (!isFields(data) || !isFields(data.mcp) || !isFields(data.mcp.servers)) return { data, warnings, secrets };

  const servers = Object.entries(data.mcp.servers).flatMap(([name, given]) => {
    const place = `mcp.servers.${showKey(name)}`;
    if (given === null) return [];
    secrets.push(...secretsInEntry(given));
    try {
      const entry = isFields(given) ? inOurKeys(given, (remark) => warnings.push(`${place}: ${remark}`)) : given;
      secrets.push(...secretsInEntry(entry));
      if (isFields(entry) && entry.disabled === true) return [];
      const filled = isFields(entry)
        ? withEnvFile(
            withVariables(entry, env, (...variable) => secrets.push(...secretsOf(variable))),
            folder,
          )
        : entry;
      check(filled);
      return [[name, filled]];
    } catch (error) {
      warnings.push(`${place} is skipped. ${messageOf(error).replaceAll("\n", " ")}`);
      return [];
    }
  });
  return { data: { ...data, mcp: { ...data.mcp, servers: Object.fromEntries(servers) } }, warnings, secrets };
}
