// Puts text that the model or a stranger chose into a question, so that all of it shows and none of it can pass for the
// question's own words. Such text never starts a line: it follows a label, or a bar.

const MAX_INLINE = 80;
const MAX_NAME = 40;
/** An emoji's joiners and selectors are part of a picture. */
const EMOJI = /\p{ExtPict}[\ufe0f\p{EMod}]?(?:\u200d\p{ExtPict}[\ufe0f\p{EMod}]?)*|[\d#*]\ufe0f\u20e3/u;
/** Also the bracket that we spell these with, and marks that are piled up to cover other lines. */
const UNSEEN = /(?![\n\t ])[\p{C}\p{Z}\p{DI}\u2800\u{1d159}⟨]|(?<=\p{M}{4})\p{M}/u;
const EMOJI_OR_UNSEEN = new RegExp(`(${EMOJI.source})|${UNSEEN.source}`, "gu");
/** All but letters, emoji and a few signs. The two modifier letters look like quotation marks. */
const NOT_IN_NAME = /[^\p{L}\p{N}\p{M}\p{EPres} .,'@_-]|[\p{DI}\u02ba\u02ee]/gu;
/** What Markdown or HTML would hide or change. */
const MARKUP = /[`*~\\]|<[a-z!?/]|\][(:[]|&#?\w+;|\|\||\$[^$]*\$|(?<![\p{L}\p{N}])_/iu;

/** The text with each unseen character spelled out, such as ⟨U+202E⟩, and with no verdict in it that could be copied. */
function visible(text: string): string {
  const spelled = (character: string): string =>
    `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`;
  return (
    text
      .replace(EMOJI_OR_UNSEEN, (match, emoji?: string) => emoji ?? spelled(match))
      // On a narrow screen, a long gap would push what follows to the start of a line.
      .replace(/[ \t]{17,}|\t{5,}/g, (gap) => `⟨${gap.length} blanks⟩`)
      .replace(/(\/(?:approve|deny|allow))[ \t]/gi, "$1␣")
      .replace(/(reply) (yes or no)/gi, "$1␣$2")
  );
}

/** For words that code wrote, in case a tool has put an argument among them. */
export const oneLine = (text: string): string => visible(text).replaceAll("\n", "⟨U+000A⟩");

/** Text behind bars, with its own line breaks. A fence keeps a client from rendering any markup in it. */
export function block(text: string): string[] {
  const lines = visible(text)
    .split("\n")
    .map((line) => (line ? `│ ${line}` : "│"));
  // Only a line that starts with backticks ends a fence, and none of these does.
  return MARKUP.test(text) ? ["```", ...lines, "```"] : lines;
}

/** A label and a whole text, on one line if the text is short and plain. */
export function labelled(label: string, text: string): string[] {
  const fits = text.length <= MAX_INLINE && !/[\n"“”]/.test(text) && !MARKUP.test(text);
  return fits ? [`${label}: “${visible(text)}”`] : [`${label}:`, ...block(text)];
}

/** A name in quotation marks. It is only a hint, so it is cut short, and all but letters and plain signs are replaced. */
export function quotedName(name: string): string {
  const plain = [...name.trim().replace(/\s+/g, " ").replace(NOT_IN_NAME, "·")];
  const start = plain.slice(0, MAX_NAME).join("") + (plain.length > MAX_NAME ? "…" : "");
  // A key inside a name could be taken for the person's own.
  return `“${visible(start.replace(/npub1/gi, "npub·"))}”`;
}

/** Any value, whole. Lists and objects become one item a line, each under its path. */
export function listed(label: string, value: unknown, redact: (text: string) => string): string[] {
  if (value === undefined) return [];
  if (typeof value === "string") {
    const text = redact(value);
    // In groups, an id or a hash can be compared by eye.
    return /^[\da-f]{64}$/i.test(text) ? [`${label}: ${text.replace(/.{8}(?!$)/g, "$& ")}`] : labelled(label, text);
  }
  if (typeof value === "boolean") return [`${label}: ${value ? "yes" : "no"}`];
  if (value === null) return [`${label}: none`];
  if (typeof value !== "object") return [`${label}: ${oneLine(String(value))}`];
  if ("toJSON" in value && typeof value.toJSON === "function") return listed(label, value.toJSON(), redact);
  const items: unknown = value instanceof Map || value instanceof Set ? [...value] : value;
  const lines = Array.isArray(items)
    ? items.flatMap((item, index) => listed(`${label} › ${index + 1}`, item, redact))
    : Object.entries(value).flatMap(([name, item]) => listedByName(`${label} › `, name, item, redact));
  return lines.length > 0 ? lines : [`${label}: empty`];
}

/** A value under a name that the model may have made up. Such a name is data too, unless it is one plain word. */
export function listedByName(prefix: string, name: string, value: unknown, redact: (text: string) => string): string[] {
  if (/^[a-z][\w-]{0,39}$/i.test(name)) return listed(prefix + name, value, redact);
  return [...labelled(`${prefix}a field named`, redact(name)), ...listed(`${prefix}its value`, value, redact)];
}
