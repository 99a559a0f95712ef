// "Continue", after a run that met its limit, is an ordinary message. What it needs beyond that is decided here.
import { isForeign } from "../threads/clean-view.ts";
import type { Exchange } from "../threads/exchange.ts";

const CONTINUE = /^\W*(?:(?:yes|ok|okay|please)\W+)*(?:continue|go on|carry on|keep going|proceed|resume)\b/i;

const messagesIn = (exchanges: Exchange[]): Exchange[] => exchanges.filter(({ kind }) => kind === "message");

/**
 * The messages of the work that `text` asks to go on with: the request, and then its corrections. Their skills apply
 * again. Empty for any other message.
 */
export function continuedBy(text: string, exchanges: Exchange[]): string[] {
  if (!CONTINUE.test(text)) return [];
  const work: string[] = [];
  let isContinued = true;
  for (const each of messagesIn(exchanges).toReversed()) {
    if (!each.isCarriedOn && !(isContinued && each.status === "limit")) break;
    isContinued = CONTINUE.test(each.text);
    work.unshift(each.text);
  }
  return work;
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
