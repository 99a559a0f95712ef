import type { Filter } from "@didactyl/nostr";
import { parseJson, union } from "@didactyl/util";
import * as z from "zod";

const TRIGGER_TYPES = ["dm", "cron", "nostr-subscription", "chain", "webhook", "at"] as const;

/** Stands for those whom the admin, or the agent, follows at the time. */
export type FollowList = "admin_follows" | "my_follows";
export const isFollowList = (word: string): word is FollowList => word === "admin_follows" || word === "my_follows";
/** Notes, reposts, comments and articles. */
const POST_KINDS = [1, 6, 16, 1111, 30023];

/**
 * `filter` is the tag's value as written. A subscription's `lists` add to the authors in `events`, so with a list,
 * `events` alone would match too much.
 */
export type Trigger = { filter: string } & (
  | { type: "dm"; from: "admin" | "wot" | "peer"; prefix: string }
  | { type: "cron" | "chain" | "webhook" }
  | { type: "nostr-subscription"; events: Filter; lists?: FollowList[] }
  | { type: "at"; ms: number }
);

const dmSchema = z.strictObject({
  from: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(["admin", "wot", "peer"]))
    .default("admin"),
  prefix: z.string().default(""),
});

const hexList = z
  .array(z.string().regex(/^[0-9a-f]{64}$/, "expected 64 hex digits"))
  .min(1)
  .max(1000);
const authors = z
  .array(
    z
      .string()
      .regex(/^([0-9a-f]{64}|(admin|my)_follows)$/, 'give an npub, "me", "admin", "admin_follows" or "my_follows"'),
  )
  .min(1)
  .max(1000);
const time = z.int("give Unix seconds, or an ISO time with its offset").nonnegative();
const KNOWN_FIELDS = {
  ids: hexList,
  authors,
  "#p": hexList,
  "#e": hexList,
  since: time,
  until: time,
  limit: time,
};
const eventsSchema = z
  .object({ ...KNOWN_FIELDS, kinds: z.array(z.int().min(0).max(65_535)).min(1), search: z.string() })
  .partial()
  .catchall(z.array(z.string()).min(1))
  .refine(
    (filter) => Object.keys(filter).every((key) => /^(#[a-zA-Z]|kinds|search)$/.test(key) || key in KNOWN_FIELDS),
    {
      error: "use only ids, authors, kinds, since, until, search and one-letter tags such as #p",
    },
  )
  .refine(
    (filter) => filter.search?.trim() || Object.keys(filter).some((key) => /^(#.|ids|authors|kinds)$/.test(key)),
    {
      error: "it would match every event, so give kinds, authors, a tag or a search",
    },
  )
  // Only a relay can apply NIP-50's extensions, and no relay is sent a subscription's search.
  .refine(({ search = "" }) => !/(^|[\s(])(include|domain|language|sentiment|nsfw):\w/.test(search), {
    error: "its search takes words, and nothing like language:en",
  });

/** Takes the place of zod's own words, which are about types. */
function plainly(issue: z.core.$ZodRawIssue): string {
  if (issue.code === "unrecognized_keys") return `it cannot have ${issue.keys.join(" or ")}`;
  if (issue.code === "invalid_value") return `give ${issue.values.join(" or ")}`;
  if (issue.code === "invalid_type" && issue.expected === "array") return "give a list, in square brackets";
  return issue.code === "too_small" && issue.origin === "array" ? "the list is empty" : "that value will not do";
}

function fromJson<Value>(schema: z.ZodType<Value>, filter: string, example: string): Value {
  const json = parseJson(filter || "{}");
  const result = schema.safeParse(json, { error: plainly });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const fault =
    json === undefined ? "it is not JSON" : [issue?.path.join("."), issue?.message].filter(Boolean).join(": ");
  throw new Error(`${fault}. Use the form ${example}`);
}

function subscriptionOf(filter: string): { events: Filter; lists?: FollowList[] } {
  const written = fromJson(eventsSchema, filter, '{"kinds": [1], "#p": ["me"]}') as Filter;
  const { authors = [], ...rest } = written;
  const lists = union(authors.filter(isFollowList));
  const keys = authors.filter((each) => !isFollowList(each));
  // As in a query, a feed or a search without kinds is of posts.
  const usual = (lists.length > 0 || rest.search?.trim()) && !rest.ids ? { kinds: POST_KINDS } : {};
  return {
    events: { ...usual, ...rest, ...(keys.length > 0 && { authors: keys }) },
    ...(lists.length > 0 && { lists }),
  };
}

export function typeName(written: string): string {
  return written.trim().toLowerCase().replace(/[_ ]/g, "-");
}

/** Throws what is wrong. A cron expression is checked only by `Cron`, whose library is loaded when it is needed. */
export function parseTrigger(written: string, writtenFilter: string): Trigger {
  const type = TRIGGER_TYPES.find((each) => each === typeName(written));
  const filter = writtenFilter.trim();
  switch (type) {
    case "dm":
      return { type, filter, ...fromJson(dmSchema, filter, '{"from": "admin", "prefix": "spell:"}') };
    case "nostr-subscription":
      return { type, filter, ...subscriptionOf(filter) };
    case "at":
      if (!z.iso.datetime({ offset: true }).safeParse(filter).success) {
        throw new Error("give an ISO time with its offset, such as 2030-01-31T08:00:00Z");
      }
      return { type, filter, ms: Date.parse(filter) };
    case "cron":
    case "chain":
      if (!filter)
        throw new Error(
          type === "cron" ? "give a schedule, such as 0 8 * * *" : "give the name of the skill that it follows",
        );
      return { type, filter };
    case "webhook":
      return { type, filter };
    default:
      throw new Error(`the types are ${TRIGGER_TYPES.join(", ")}`);
  }
}

/** Each `trigger` tag with the `filter` tag that follows it. */
export function triggerPairs(tags: string[][]): [type: string, filter: string][] {
  const pairs: [string, string][] = [];
  for (const [name, value = ""] of tags) {
    const last = pairs.at(-1);
    if (name === "trigger") pairs.push([value, ""]);
    else if (name === "filter" && last && !last[1]) last[1] = value;
  }
  return pairs;
}
