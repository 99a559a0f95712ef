import { listOf, numeric, parsedBy, parseHttpUrl, settingsSchema } from "@didactyl/agent/settings";
import { parseRelayUrl } from "@didactyl/nostr";
import { union } from "@didactyl/util";
import * as z from "zod";
import { mcpSchema } from "../mcp/config.ts";
import { parseAllowedPrivate } from "../net/allow-private.ts";
import { audienceSchema, triggersSchema } from "./audience.ts";
import { seconds, toggle, word } from "./fields.ts";

const count = numeric(z.int().positive());
const relays = listOf(parsedBy(parseRelayUrl)).transform((urls) => union(urls));
// An entry may hold spaces, as in "git status", so only commas separate.
const allowlist = z.preprocess(
  (value) => (typeof value === "string" ? value.split(",") : value),
  z.array(word.min(1, "Remove the empty entry.")),
);

const shell = z.object({
  enabled: toggle.default(false),
  timeout_seconds: seconds.optional(),
  max_output_bytes: count.default(1_000_000),
  working_directory: word.optional(),
  allowlist: allowlist.optional(),
  sandbox: word
    .toLowerCase()
    .pipe(z.enum(["auto", "required", "off"]))
    .default("auto"),
  network: toggle.default(false),
});

const OLDER_SHELL_KEYS = {
  shell_timeout_seconds: "timeout_seconds",
  shell_allowlist: "allowlist",
  working_directory: "working_directory",
} as const;

const tools = z
  .object({
    enabled: toggle.default(true),
    max_turns: count.default(40),
    max_output_bytes: count.default(65_536),
    max_blob_bytes: count.optional(),
    thread_tokens: count.default(24_000),
    offer: word
      .toLowerCase()
      .pipe(z.enum(["core", "all"]))
      .default("core"),
    shell: shell.prefault({}),
    shell_timeout_seconds: seconds.optional(),
    shell_allowlist: allowlist.optional(),
    working_directory: word.optional(),
  })
  .superRefine((given, context) => {
    for (const older of Object.keys(OLDER_SHELL_KEYS) as (keyof typeof OLDER_SHELL_KEYS)[]) {
      const values = [given[older], given.shell[OLDER_SHELL_KEYS[older]]].filter((value) => value !== undefined);
      if (new Set(values.map(String)).size < 2) continue;
      const message = `It disagrees with tools.shell.${OLDER_SHELL_KEYS[older]}. Keep one of the two.`;
      context.addIssue({ code: "custom", path: [older], message });
    }
  })
  .transform(({ shell_timeout_seconds, shell_allowlist, working_directory, ...rest }) => ({
    ...rest,
    shell: {
      ...rest.shell,
      timeout_seconds: rest.shell.timeout_seconds ?? shell_timeout_seconds ?? 30,
      allowlist: rest.shell.allowlist ?? shell_allowlist ?? [],
      working_directory: rest.shell.working_directory ?? working_directory,
    },
  }));

/** All of config.json: the agent settings that travel with the key, and those that belong to this machine. */
export const configSchema = z.object({
  version: numeric(z.int().min(1).max(1, "This file is from a newer Didactyl. Update to read it.")).optional(),
  ...settingsSchema.shape,
  relays: relays.default([]),
  lookup_relays: relays.default([]),
  signer: z
    .object({ bunker: word.regex(/^bunker:\/\//i, "Use the bunker://… address from your signer.").optional() })
    .prefault({}),
  audience: audienceSchema.optional(),
  triggers: triggersSchema.optional(),
  tools: tools.prefault({}),
  mcp: mcpSchema.prefault({}),
  http: z
    .object({
      enabled: toggle.default(true),
      host: word
        .regex(
          /^([\w.-]+|\[?[\da-f]*:[\da-f]*:[\da-f:.]*\]?)$/i,
          "Use an address such as 127.0.0.1, with no scheme or port.",
        )
        .transform((host) => host.replace(/[[\]]/g, ""))
        .default("127.0.0.1"),
      port: numeric(z.int().min(0).max(65_535)).default(8484),
      public_url: parsedBy(parseHttpUrl).optional(),
      allow_private: listOf(parsedBy(parseAllowedPrivate)).default([]),
    })
    .prefault({}),
});

export type Config = z.output<typeof configSchema>;
