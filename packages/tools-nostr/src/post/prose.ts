import type { Body } from "@didactyl/nostr";
import { decodeNip19 } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import { parseEventReference } from "../shared/references.ts";
import { eventTag } from "../shared/tags.ts";

/** Matches mentions and hashtags. Code, URLs and link targets are matched first, so that nothing inside them counts. */
const TOKEN = new RegExp(
  [
    /```[\s\S]*?(?:```|$)|`[^`\n]*`|(?:https?|wss?):\/\/\S+|\]\(#[^\s)]*/,
    /(?<![\p{L}\p{N}_/.=])@?(?:nostr:)?(?<code>n(?:pub|profile|ote|event|addr)1[a-z0-9]{20,})(?![.@]?[a-z0-9])/u,
    /(?<![\p{L}\p{N}_&#/])#(?<hashtag>[\p{L}\p{M}\p{N}_]+)/u,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gu",
);

/**
 * Writes each mention as a `nostr:` URI and gives the tags for it (NIP-27, NIP-18) and for each hashtag (NIP-24).
 * `onBroken` hears of a mention that does not decode.
 */
function scan(text: string, onBroken: (code: string) => void): Body {
  const tags: string[][] = [];
  const content = text.replace(TOKEN, (token, code?: string, hashtag?: string) => {
    if (hashtag && /\p{L}/u.test(hashtag)) tags.push(["t", hashtag.toLowerCase()]);
    if (!code) return token;
    const mention = mentionTags(code);
    if (!mention) onBroken(code);
    tags.push(...(mention ?? []));
    return `nostr:${code}`;
  });
  return { content, tags };
}

function mentionTags(code: string): string[][] | undefined {
  const decoded = decodeNip19(code);
  if (!decoded) return undefined;
  if (decoded.type === "npub") return [["p", decoded.data]];
  if (decoded.type === "nprofile") return [["p", decoded.data.pubkey]];
  const reference = parseEventReference(code);
  const { author, hints } = reference;
  const quote = [...eventTag("q", code), hints[0] ?? "", ...(author && "id" in reference ? [author] : [])];
  return author ? [quote, ["p", author]] : [quote];
}

/**
 * The content to publish, with the tags for its mentions and hashtags. Throws on a mistyped mention, since a published
 * note cannot be corrected.
 */
export function markUp(text: string): Body {
  return scan(text, (code) => {
    throw new DidactylError("bad_mention", `${code.slice(0, 16)}… has a typo or is cut short. Copy it exactly.`);
  });
}

export function tagsImpliedBy(text: string): string[][] {
  return scan(text, () => {}).tags;
}
