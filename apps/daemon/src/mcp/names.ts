import { createHash } from "node:crypto";

/** Never holds "__", which joins a server's name to its tool's. */
const PLAIN = /^[a-z\d]+([_-][a-z\d]+)*$/i;
/** Ours, even while they are switched off: a skill's grant for one must not reach a server. */
const RESERVED = /^(nostr|local|browser|blossom|cashu)_/i;

/** A name that has to change gets a digest of the original, so that it is the same at every start and unlike others. */
function safeName(name: string, length: number): string {
  if (PLAIN.test(name) && name.length <= length) return name;
  const stem = name.replace(/[^a-z\d]+/gi, "_").slice(0, length - 7);
  return `${stem.replace(/_$/, "")}_${createHash("sha256").update(name).digest("hex").slice(0, 6)}`.replace(/^_/, "");
}

export const groupName = (server: string): string => `mcp_${safeName(server, 24)}`;

export function toolName(server: string, tool: string): string {
  const prefix = `${safeName(server, 24)}__`;
  return prefix + safeName(tool, 64 - prefix.length);
}

export const mayBeAlias = (tool: string): boolean => PLAIN.test(tool) && tool.length <= 64 && !RESERVED.test(tool);
