import { startOf } from "@didactyl/util";
import { diffArrays } from "diff";

const MAX_SHOWN = 12_000;
/** Unchanged lines that are shown on each side of a change. */
const CONTEXT = 2;
/** The comparison takes time by the square of this. Past it, the page is shown in place of its changes. */
const MAX_CHANGED_LINES = 1000;
const LONG_LINE = 500;

/** A page's text with no difference of white space left, and in lines short enough to show where a change lies. */
export function comparable(text: string): string {
  return text
    .split("\n")
    .map((line) => line.replace(/\s+/g, " ").trim())
    .flatMap((line) => (line.length > LONG_LINE ? line.split(/(?<=[.!?。]) |(?<=[。,])(?=\D)|(?<=>)(?=<)/) : line))
    .map((line) => line.trim())
    .filter(Boolean)
    .join("\n");
}

const cut = (text: string): string =>
  text.length > MAX_SHOWN ? `${startOf(text, MAX_SHOWN)}\n[The rest is left out.]` : text;

/** What a model is told of a page that now has the text `after`. */
export function describeChange(before: string | undefined, after: string): string {
  const parts = before && diffArrays(before.split("\n"), after.split("\n"), { maxEditLength: MAX_CHANGED_LINES });
  if (!parts) return `The changes cannot be told apart, so this is its text now:\n\n${cut(after)}`;
  const lines = parts.flatMap(({ value, added, removed }, index) => {
    if (added || removed) return value.map((line) => `${added ? "+" : "-"} ${line}`);
    const [lead, tail] = [index > 0 ? CONTEXT : 0, index < parts.length - 1 ? CONTEXT : 0];
    const kept =
      value.length > lead + tail ? [...value.slice(0, lead), "…", ...value.slice(value.length - tail)] : value;
    return kept.map((line) => `  ${startOf(line, LONG_LINE)}`);
  });
  return `Lines that begin with + are new, and those with - are gone:\n\n${cut(lines.join("\n"))}`;
}
