import { API_NAMES } from "@didactyl/core/models";
import { parseRelayUrl } from "@didactyl/nostr";
import { parsePublicKey } from "@didactyl/signer-interface";
import { messageOf, parseHttpUrl } from "@didactyl/util";
import * as z from "zod";
import { groupsSchema } from "./groups.ts";

/** A string schema that runs `parse` and turns what it throws into an issue. */
export function parsedBy<Value>(parse: (text: string) => Value): z.ZodType<Value, string> {
  return z.string().transform((text, context) => {
    try {
      return parse(text);
    } catch (error) {
      context.addIssue({ code: "custom", message: messageOf(error) });
      return z.NEVER;
    }
  });
}

/** The canonical name of an IANA time zone, typed in any case and with spaces for underscores. */
export function parseTimeZone(text: string): string {
  try {
    const timeZone = text.trim().replaceAll(" ", "_");
    return new Intl.DateTimeFormat("en", { timeZone }).resolvedOptions().timeZone;
  } catch {
    throw new Error("That is not a time zone. Use a name such as Europe/Berlin, America/New_York or UTC.");
  }
}

/** A number, also when it was typed in quotes. */
export function numeric(schema: z.ZodNumber): z.ZodType<number, unknown> {
  return z.preprocess((value) => (typeof value === "string" && value.trim() ? Number(value) : value), schema);
}

/** A list, also when it was typed as one value or with commas. */
export function listOf<Value>(item: z.ZodType<Value, string>): z.ZodType<Value[], unknown> {
  const split = (value: unknown): unknown =>
    typeof value === "string" ? value.split(/[\s,]+/).filter(Boolean) : value;
  return z.preprocess(split, z.array(item));
}

/** True or false, also when it was typed as a word. */
const toggle = z.preprocess(
  (value) => /^\s*(true|yes|on)\s*$/i.test(`${value}`) || (/^\s*(false|no|off)\s*$/i.test(`${value}`) ? false : value),
  z.boolean("Use true or false."),
);
const word = z.string().trim();
const publicKey = parsedBy(parsePublicKey);
const httpUrl = parsedBy(parseHttpUrl);
const apiKey = word.regex(/^[\x20-\x7e]*$/, "An API key is one line of plain characters. Copy it again.");
/** The NIP-46 client reads the rest of the link, when it is first needed. A remote agent shows "[stored]". */
const bunkerLink = word.regex(/^\W*bunker:\/\/|^\[stored\]$/i, "Use the bunker://… address from your signer.");
const walletLink = word.regex(
  /^\W*nostr\+?walletconnect:(?=.*[?&;]relay=.)(?=.*[?&;]secret=[\da-f]{64})(\/\/)?[\da-f]{64}|^\[stored\]$/is,
  "Use the whole nostr+walletconnect://… link from your wallet, with its relay and its secret.",
);
const sats = numeric(z.int().nonnegative());
const pay = z.preprocess(
  (value) => (value === true ? {} : value),
  z.object({ float_sats: numeric(z.int().min(10)), daily_sats: sats }).partial(),
);

const dollars = numeric(z.number().nonnegative());
/** What `llm` and each of `llm.providers` may say of a server and its models. */
const endpoint = {
  base_url: httpUrl,
  api_key: apiKey,
  api: word.toLowerCase().pipe(z.enum(API_NAMES)),
  context_tokens: numeric(z.int().min(1024)),
  reasoning_effort: word.toLowerCase(),
  extra_body: z.record(z.string(), z.unknown()),
  prices: z.object({ input: dollars, cached: dollars.optional(), output: dollars }),
};

/** An address is shown to remote pages and in errors, and a key is not. */
const withoutPassword = httpUrl.refine(
  (url) => !/^https?:\/\/[^/?#]*@/.test(url),
  "Leave the name and password out of the address, and give the secret as api_key.",
);
const service = { base_url: withoutPassword, api_key: apiKey };
const transcription = z
  .object({ ...service, model: word, trusted: toggle })
  .partial()
  .refine((given) => given.base_url || !given.api_key, "Give the base_url that this api_key is for.");
const search = z
  .object({ provider: word.toLowerCase().pipe(z.enum(["searxng", "brave", "duckduckgo"])), ...service })
  .partial()
  .refine((given) => given.provider || !(given.base_url || given.api_key), "Name the provider too.");

/** The settings that travel with the key, in the form of config.json. Every key is optional. */
export const settingsSchema = z
  .object({
    admin: z.preprocess(
      (value) => (typeof value === "string" ? { pubkey: value } : value),
      z.object({ pubkey: publicKey, bunker: bunkerLink }).partial(),
    ),
    llm: z
      .object({
        provider: word,
        ...endpoint,
        model: word,
        max_tokens: numeric(z.int().positive()),
        temperature: numeric(z.number().min(0).max(2)),
        timeout_seconds: numeric(z.number().positive().max(3600)),
        providers: z.record(z.string(), z.object(endpoint).partial()),
        aliases: z.record(z.string(), word),
        fallback: listOf(word),
        transcription,
        pay,
      })
      .partial(),
    security: z
      .object({
        wot: word.toLowerCase().pipe(z.enum(["ignore", "chat"])),
        stranger_reply: z.string().nullable(),
        peers: listOf(publicKey),
      })
      .partial(),
    budget: z
      .object({
        daily_tokens: numeric(z.int().nonnegative()),
        daily_usd: dollars,
        daily_sats: sats,
      })
      .partial(),
    dm: z.object({ steer: toggle, progress_seconds: numeric(z.number().min(0).max(86_400)) }).partial(),
    timezone: parsedBy(parseTimeZone),
    search,
    search_relays: listOf(parsedBy(parseRelayUrl)),
    groups: groupsSchema,
    blossom: z.object({ servers: listOf(httpUrl) }).partial(),
    wallet: z.object({ mints: listOf(httpUrl), nwc: walletLink }).partial(),
  })
  .partial();

export type Settings = z.output<typeof settingsSchema>;
