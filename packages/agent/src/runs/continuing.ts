// "Continue", after a run that met its limit, is an ordinary message. What it needs beyond that is decided here.
import { isForeign } from "../threads/clean-view.ts";
import type { Exchange } from "../threads/exchange.ts";

const CONTINUE = /^\W*(?:(?:yes|ok|okay|please)\W+)*(?:continue|go on|carry on|keep going|proceed|resume)\b/i;

const messagesIn = (exchanges: Exchange[]): Exchange[] => exchanges.filter(({ kind }) => kind === "message");

/** The message that began the work which `text` asks to go on with, or else `text`. Its skills apply again. */
export function taskOf(text: string, exchanges: Exchange[]): string {
  if (!CONTINUE.test(text)) return text;
  const messages = messagesIn(exchanges);
  const start = messages.findLast((each) => each.status !== "limit" || !CONTINUE.test(each.text));
  return start?.status === "limit" ? start.text : text;
}

/**
 * Whether a message may be going on with unfinished work that the clean view hides. The model would there see the
 * request and nothing of what was done. The very next message always counts, as it may say "continue" in any words.
 */
export function continuesHiddenWork(text: string, exchanges: Exchange[]): boolean {
  const candidates = CONTINUE.test(text) ? messagesIn(exchanges) : messagesIn(exchanges).slice(-1);
  const unfinished = candidates.findLast(({ status }) => status === "limit");
  return unfinished !== undefined && isForeign(unfinished);
}
