import { createHash } from "node:crypto";

/** Never holds "__", which joins a server's name to its tool's. */
const PLAIN = /^[a-z\d]+([_-][a-z\d]+)*$/i;
/**
 * Prefixes of the built-in tools. No server's tool gets such an alias, or a skill's grant for ours could apply to it.
 */
const RESERVED = /^(nostr|local|browser|blossom|cashu)_/i;

/** Makes a name valid and short enough. A changed name ends in a hash of the original, so it is stable and unique. */
function safeName(name: string, length: number): string {
  if (PLAIN.test(name) && name.length <= length) return name;
  const stem = name.replace(/[^a-z\d]+/gi, "_").slice(0, length - 7);
  return `${stem.replace(/_$/, "")}_${createHash("sha256").update(name).digest("hex").slice(0, 6)}`.replace(/^_/, "");
}

const GROUP_PREFIX = "mcp_";
export const groupName = (server: string): string => GROUP_PREFIX + safeName(server, 24);
export const isServerGroup = (group = ""): boolean => group.startsWith(GROUP_PREFIX);

export function toolName(server: string, tool: string): string {
  const prefix = `${safeName(server, 24)}__`;
  return prefix + safeName(tool, 64 - prefix.length);
}

export const mayBeAlias = (tool: string): boolean => PLAIN.test(tool) && tool.length <= 64 && !RESERVED.test(tool);
