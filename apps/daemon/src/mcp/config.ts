import { listOf, parsedBy, parseHttpUrl } from "@didactyl/agent/settings";
import * as z from "zod";
import { seconds, toggle, word } from "../config/fields.ts";

const folded = word.toLowerCase();
const text = z.union([z.string(), z.number(), z.boolean()], "Use text in double quotes.").transform(String);
const textMap = z.record(z.string(), text).default({});

/** Some servers tell /mcp from /mcp/, so a last slash stays. */
function parseEndpoint(typed: string): string {
  return parseHttpUrl(typed) + (typed.trim().endsWith("/") ? "/" : "");
}

/** Options that can be set for a whole server, or for one of its tools. */
const trust = {
  disabled: toggle.optional(),
  effect: folded.pipe(z.enum(["none", "fetch", "store", "send", "control", "spend"])).optional(),
  reads: listOf(folded.pipe(z.enum(["foreign", "private"]))).optional(),
  timeout_seconds: seconds.optional(),
};

const server = z
  .object({
    type: folded
      .transform((type) => type.replace(/^streamable[-_]?/, ""))
      .pipe(z.enum(["stdio", "http", "sse"]))
      .optional(),
    command: word.optional(),
    args: z.array(text).default([]),
    env: textMap,
    cwd: word.optional(),
    url: parsedBy(parseEndpoint).optional(),
    headers: textMap,
    ...trust,
    tools: z.record(z.string(), z.object(trust)).default({}),
    include_tools: listOf(word).optional(),
    exclude_tools: listOf(word).default([]),
  })
  .superRefine(({ type, command, url, disabled }, context) => {
    if (disabled) return;
    if (!command === !url) context.addIssue('Give either "command" or "url".');
    else if (type && (type === "stdio") !== Boolean(command))
      context.addIssue(`The type "${type}" needs "${command ? "url" : "command"}".`);
  });

export const mcpSchema = z.object({
  servers: z.record(z.string(), server).default({}),
  offer: listOf(word).default([]),
});

export type McpConfig = z.output<typeof mcpSchema>;
export type ServerConfig = z.output<typeof server>;

const SECRET_NAME = /key|token|secret|passw|passphrase|auth|credential|cookie|nsec|mnemonic|(^|_)(pat|pass|pwd)$/i;
const TOKEN = /^(?=.*\d)(?=.*[a-z])[\w+=-]{20,}$/i;

/** The forms in which a value may show, or none if it looks like no secret. */
export function secretsOf([name, value]: [string, string]): string[] {
  const password = /:\/\/[^/:@]*:([^/]+)@/.exec(value)?.[1];
  if (password) return [value, password];
  if (!SECRET_NAME.test(name) && !TOKEN.test(value)) return [];
  // A server may answer with JSON inside its text, or with the token without its scheme.
  return [value, JSON.stringify(value).slice(1, -1), value.replace(/^(bearer|basic|token)\s+/i, "")];
}

const anyTextMap = textMap.catch({});
const mayHoldSecrets = z.object({ env: anyTextMap, headers: anyTextMap, url: z.string().catch("") });

/** The values in `env`, `headers` and the URL's query that look like secrets. The entry need not be a sound one. */
export function secretsInEntry(entry: unknown): string[] {
  const { env = {}, headers = {}, url = "" } = mayHoldSecrets.safeParse(entry).data ?? {};
  const query = new URLSearchParams(/\?([^#]*)/.exec(url)?.[1]);
  return [...Object.entries(env), ...Object.entries(headers), ...query].flatMap(secretsOf);
}

export const mcpSecrets = ({ servers }: McpConfig): string[] => Object.values(servers).flatMap(secretsInEntry);
