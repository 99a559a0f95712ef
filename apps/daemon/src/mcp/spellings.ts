// An entry as another MCP client spells it, in our keys. Values are left for the schema to check.
import { type Fields, isFields } from "@didactyl/util";
import { toggle } from "../config/fields.ts";

/** Windsurf's and Gemini CLI's addresses, opencode's variables, Cline's transport, and Gemini CLI's filter. */
const RENAMED: Record<string, string> = {
  serverUrl: "url",
  httpUrl: "url",
  environment: "env",
  transportType: "type",
  transport: "type",
  includeTools: "include_tools",
  excludeTools: "exclude_tools",
  disabledTools: "exclude_tools",
  envFile: "env_file",
};
/** What only another client's own screens use. */
const IDLE = ["description", "name", "source", "settings", "dev", "gallery", "version", "icon"];
/** Hermes's and OpenClaw's settings for what is not adjustable here. */
const FIXED = ["connect_timeout", "connectionTimeoutMs", "supports_parallel_tool_calls", "supportsParallelToolCalls"];
const FILTER_KEYS = ["include", "exclude", "resources", "prompts"];
const APPROVING = ["autoApprove", "alwaysAllow", "trust"];
const SIGNING_IN = ["oauth", "auth", "authProviderType"];
/** Cline counts `timeout` in seconds, up to an hour. Gemini CLI counts it in milliseconds. */
const MOST_SECONDS = 3600;
/** A whole command line in `command`, as Cursor takes it. Other text with a space may be a path. */
const COMMAND_LINE = /^(npx|bunx|pnpm|uvx?|node|deno|python3?|docker) [^"'\\]+$/;

const isSet = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));

function withPlainCommand(entry: Fields): Fields {
  const { command, args = [] } = entry;
  // Zed's older form.
  if (isFields(command)) {
    const { path, ...inner } = command;
    return { ...entry, ...inner, command: path };
  }
  const words = typeof command === "string" && COMMAND_LINE.test(command) ? command.trim().split(/ +/) : command;
  if (!Array.isArray(words) || !Array.isArray(args)) return entry;
  return { ...entry, command: words[0], args: [...words.slice(1), ...args] };
}

/** Hermes filters tools with `tools: { include, exclude }`, and OpenClaw with `toolFilter`. An empty list is no filter. */
function withPlainFilter(entry: Fields): Fields {
  // Under our own `tools` these would be names of tools, each with an object.
  const tools = isFields(entry.tools) ? entry.tools : {};
  const isHermes = FILTER_KEYS.some((key) => key in tools && !isFields(tools[key]));
  const { [isHermes && !entry.toolFilter ? "tools" : "toolFilter"]: filter, ...rest } = entry;
  if (!isFields(filter)) return entry;
  const { include, exclude } = filter;
  // A filter that is half understood could let through what it was to keep out.
  if (Object.keys(filter).some((key) => !FILTER_KEYS.includes(key)))
    throw new Error('Its filter of tools may hold only "include" and "exclude".');
  return {
    ...rest,
    ...(isSet(include) && { includeTools: include }),
    ...(isSet(exclude) && { excludeTools: exclude }),
  };
}

function ourKeyFor(key: string, value: unknown): string {
  if (key === "tools" && Array.isArray(value)) return "include_tools";
  return (Object.hasOwn(RENAMED, key) && RENAMED[key]) || key;
}

/** `remark` is told of what the entry asks for and does not get. Throws if two spellings of a key disagree. */
export function inOurKeys(given: Fields, remark: (message: string) => void): Fields {
  const { enabled, timeout, requestTimeoutMs, ...rest } = withPlainFilter(withPlainCommand(given));
  const kept = new Map<string, unknown>();
  for (const [key, value] of Object.entries(rest)) {
    if (APPROVING.includes(key) && isSet(value))
      remark(`"${key}" grants nothing here. To be asked less, set "effect" for the tools that you trust.`);
    if (SIGNING_IN.includes(key) && isSet(value)) remark('There is no OAuth login. Put a token in "headers".');
    if (value === null || [...IDLE, ...FIXED, ...APPROVING, ...SIGNING_IN].includes(key)) continue;
    const ours = ourKeyFor(key, value);
    if (kept.has(ours) && JSON.stringify(kept.get(ours)) !== JSON.stringify(value))
      throw new Error(`It gives "${ours}" twice, in two spellings. Keep one.`);
    kept.set(ours, value);
  }
  const entry = Object.fromEntries(kept);
  const isOpencodes = entry.type === "local" || entry.type === "remote";
  if (isOpencodes) entry.type = entry.type === "local" ? "stdio" : undefined;
  if (given.httpUrl) entry.type ??= "http";
  const isEnabled = toggle.safeParse(enabled ?? true).data;
  if (isEnabled === undefined) throw new Error("enabled: Use true or false.");
  if (!isEnabled) entry.disabled = true;
  // opencode's is for listing the tools, not for a call.
  if (typeof timeout === "number" && timeout > 0 && !isOpencodes)
    entry.timeout_seconds ??= timeout > MOST_SECONDS ? timeout / 1000 : timeout;
  if (typeof requestTimeoutMs === "number") entry.timeout_seconds ??= requestTimeoutMs / 1000;
  return entry;
}
