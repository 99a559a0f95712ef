// The placeholders that other MCP clients fill in an entry.
import { homedir } from "node:os";
import { sep } from "node:path";
import { type Fields, isFields } from "@didactyl/util";

/** `${env:NAME}` of VS Code, Cursor and Windsurf, and opencode's `{env:NAME}`. No shell writes these. */
const EXPLICIT = String.raw`\$?\{env:(?<explicit>\w+)\}|\$\{(?<fixed>userHome|pathSeparator|/)\}`;
/** `${NAME}`, `${NAME:-default}`, and `$NAME` as a last word. In `args` these may be meant for a shell, and so stay. */
const SHELL_LIKE = String.raw`\$\{(?<braced>\w+)(?::-(?<fallback>[^}]*))?\}|(?<=^| )\$(?<bare>[A-Z_][A-Z\d_]*)$`;
const EDITORS_OWN = /\$\{(input:|workspaceFolder|config:|command:)[^}]*\}|\{file:[^}]*\}/;

/** Such a variable may hold the agent's key or its model's. */
export const isAgentsOwn = (name: string): boolean => /^DIDACTYL_/i.test(name);

/** `onValue` is told of each variable that was used. Throws if a placeholder cannot be filled. */
export function withVariables(
  entry: Fields,
  env: NodeJS.ProcessEnv,
  onValue: (name: string, value: string) => void,
): Fields {
  function fill(text: string, pattern: string): string {
    const own = EDITORS_OWN.exec(text)?.[0];
    if (own)
      throw new Error(`Only the client that this was written for can fill ${own}. Write the value in its place.`);
    return text.replace(new RegExp(pattern, "g"), (whole, ...found) => {
      const { explicit, fixed, braced, fallback, bare } = found.at(-1) as Record<string, string | undefined>;
      if (fixed) return fixed === "userHome" ? homedir() : sep;
      const name = explicit ?? braced ?? bare ?? "";
      if (isAgentsOwn(name)) throw new Error(`${name} is the agent's own, and is given to no server.`);
      const value = Object.hasOwn(env, name) ? env[name] : undefined;
      if (value) onValue(name, value);
      else if (explicit && value === undefined)
        throw new Error(`The variable ${name} is not set. Set it, or write the value in its place.`);
      return value || (fallback ?? value ?? whole);
    });
  }

  function walk(value: unknown, pattern: string): unknown {
    if (typeof value === "string") return fill(value, pattern);
    if (Array.isArray(value)) return value.map((each) => walk(each, pattern));
    if (!isFields(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, walk(inner, pattern)]));
  }

  const filled = { ...entry };
  for (const key of ["command", "args", "cwd", "env_file"]) if (key in entry) filled[key] = walk(entry[key], EXPLICIT);
  for (const key of ["env", "headers", "url"])
    if (key in entry) filled[key] = walk(entry[key], `${EXPLICIT}|${SHELL_LIKE}`);
  return filled;
}
