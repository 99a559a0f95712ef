import { type Host, tagValue } from "@didactyl/nostr";
import { byteLength, DidactylError } from "@didactyl/util";
import { isAddressableKind } from "nostr-tools/kinds";
import * as z from "zod";
import { asSchema } from "../shared/as-admin.ts";
import { ARTICLE, COMMENT, NOTE, REPOST_KINDS } from "../shared/kinds.ts";
import { type EventReference, parseEventReference } from "../shared/references.ts";
import { normalTag } from "../shared/tags.ts";
import { refuseSecrets } from "../shared/text.ts";
import { effectOfKind, PROSE_KINDS } from "./kinds.ts";
import { markUp } from "./prose.ts";
import type { Post } from "./responses.ts";

/** Leaves room for the tags that we add, under the 64 KiB at which common relays refuse an event. */
const MAX_BYTES = 60_000;
const RESPONSE_KINDS = [NOTE, COMMENT, ...REPOST_KINDS];

export const postSchema = z.object({
  content: z.string(),
  kind: z.int().min(0).max(65_535).default(NOTE).describe("1 note, 30023 Markdown article, 6 repost of reply_to"),
  reply_to: z.string().optional().describe("Event id"),
  title: z.string().optional(),
  d: z.string().optional().describe("To edit an article of yours: its d"),
  tags: z.array(z.array(z.string())).optional(),
  as: asSchema,
  at: z.string().trim().max(200).optional().describe("As admin: when to publish"),
});

export interface Draft extends Post {
  effect: "send" | "control";
  /** The tags that the content's mentions and hashtags call for. */
  implied: string[][];
  /** What it replies to or reposts. */
  target?: EventReference;
  /**
   * The target came from a tag that the model wrote, not from `reply_to`. If it is not found, a note keeps that tag.
   */
  targetInTags: boolean;
}

const bad = (message: string): DidactylError => new DidactylError("bad_post", `Nothing was posted: ${message}`);

/** Checks and translates the model's arguments. It reaches no relay, so the gate can call it. */
export function draftOf(host: Host, input: z.output<typeof postSchema>): Draft {
  const { kind, reply_to, title, d } = input;
  const effect = effectOfKind(kind);
  if (byteLength(JSON.stringify(input)) > MAX_BYTES) throw bad(`it is over ${MAX_BYTES} bytes. Post it in parts.`);
  refuseSecrets(input);
  if (input.at && input.as !== "admin")
    throw bad('at needs as "admin". To post later as yourself, make a skill with an at trigger.');
  const given = (input.tags ?? []).filter(([name]) => name);
  const tags = [
    ...(d?.trim() && isAddressableKind(kind) ? [["d", d.trim()]] : []),
    ...(title?.trim() ? [[kind === NOTE ? "subject" : "title", title.trim()]] : []),
    ...given.map(([name = "", value, ...rest]) =>
      value === undefined ? [name] : [...normalTag(host, name, value), ...rest],
    ),
  ];
  const { content, tags: implied } = PROSE_KINDS.includes(kind) ? markUp(input.content) : { ...input, tags: [] };
  const answers = RESPONSE_KINDS.includes(kind);
  const named = reply_to?.trim() ? reply_to : undefined;
  const pointer = named ?? (answers ? lonePointer(given) : undefined);

  if (named && !answers) throw bad(`kind ${kind} takes no reply_to. Reply with kind 1, or react with nostr_react.`);
  if (d?.trim() && !isAddressableKind(kind)) throw bad("only articles can be edited. Leave d out to post anew.");
  if ([NOTE, COMMENT, ARTICLE].includes(kind) && !content.trim()) throw bad("content is empty.");
  if (REPOST_KINDS.includes(kind)) {
    if (!pointer) throw bad("give the event to repost as reply_to.");
    if (content.trim() && !content.trim().startsWith("{")) {
      throw bad('a repost has no text of its own. Give content "", or post a note that mentions its nevent.');
    }
  }
  if (kind === COMMENT && !pointer && !tagValue({ tags }, "K")) throw bad("give the event to comment on as reply_to.");
  const target = pointer === undefined ? undefined : parseEventReference(pointer);
  return { kind, content, tags, implied, effect, target, targetInTags: !named };
}

/** The value of the only `e` or `a` tag, if there is just one. Models often write a reply that way. */
function lonePointer(tags: string[][]): string | undefined {
  const pointers = tags.filter(([name = "", , , marker]) => /^[eaK]$/.test(name) && marker !== "mention");
  return pointers.length === 1 && pointers[0]?.[0] !== "K" ? pointers[0]?.[1] : undefined;
}
