// The everyday ways of saying yes and no. Anything more, such as "yes, but shorter" or "ok?", is neither.

const YES =
  "yes|y|yeah|yep|yup|ok|okay|alright|all right|sure|sure thing|sounds good|looks good|go ahead|go for it|do it|please do|of course|approve|approved|👍|👌|✅";
const NO = "no|n|nope|nah|no way|not ok|not okay|don'?t|do not|don'?t do it|do not do it|cancel|deny|denied|👎|❌";
const POLITE = "please|pls|thanks|thank you|🙏|🙂|😊|:-?\\)";
const MAX_CHARACTERS = 40;

const phraseOf = (words: string): RegExp => new RegExp(`^(?:please )?(?:${words})(?: (?:${words}|${POLITE}))*$`, "u");
const PHRASES = [
  ["approve", phraseOf(YES)],
  ["deny", phraseOf(NO)],
] as const;

/** What a message says, if it says only yes or only no. */
export function plainVerdict(text: string): "approve" | "deny" | undefined {
  if (text.length > MAX_CHARACTERS) return undefined;
  const words = text
    .toLowerCase()
    .replace(/\p{Cf}|\p{Emoji_Modifier}|\p{Variation_Selector}/gu, "")
    .replaceAll("’", "'")
    .replace(/\p{Extended_Pictographic}/gu, " $& ")
    .replace(/(?:[\s"`“”.,!]|\B'|'\B)+/g, " ")
    .trim();
  return PHRASES.find(([, phrase]) => phrase.test(words))?.[0];
}

/** What a reaction says. In NIP-25, "+" or no content is a like, and "-" a dislike. */
export function reactionVerdict(content: string): "approve" | "deny" | undefined {
  return content === "+" || content === "" ? "approve" : content === "-" ? "deny" : plainVerdict(content);
}
