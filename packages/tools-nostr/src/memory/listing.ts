// Lists for the admin's phone. Each item is one line behind a bullet, and the foreign ones come last, under a heading.
// So nothing that a foreign text says can stand among the clean items, however a screen wraps it.

import { shorten } from "../shared/text.ts";

const LINE_CHARACTERS = 240;
const FOREIGN_HEADING = "⚠ All below was saved after I had read text by others, and may repeat it.";

const HIDDEN = /[\p{Cc}\p{Cf}\p{Co}\p{Default_Ignorable_Code_Point}]+/gu;
/** A single joiner or emoji selector is ordinary writing. */
const ORDINARY = /^(?:\ufe0f?\u200d|\u200c|\ufe0f)$/;

/** The text on one line. Characters that a screen would not show, but a model would read, are named. */
export function visible(text: string): string {
  return text
    .replace(/[ \t\r\n\v\f\u0085\u2028\u2029\p{Zs}]+/gu, " ")
    .replace(HIDDEN, (run) => (ORDINARY.test(run) ? run : `[${[...run].length} invisible]`))
    .trim();
}

export interface Listed {
  text: string;
  /** What goes before the text, such as its date. */
  lead?: string;
  foreign?: boolean;
}

export function listing(title: string, items: Listed[]): string {
  const line = ({ lead = "", text, foreign }: Listed): string =>
    `${foreign ? "⚠" : "•"} ${shorten(visible(lead + text), LINE_CHARACTERS)}`;
  const [clean, foreign] = [items.filter((each) => !each.foreign), items.filter((each) => each.foreign)];
  const marked = [`${FOREIGN_HEADING} Send /vouch to make any of it your own.`, ...foreign.map(line)];
  return [title, ...clean.map(line), ...(foreign.length > 0 ? ["", ...marked] : [])].join("\n");
}
