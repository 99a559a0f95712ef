// Which exchanges a summary is to replace next.
//
// In the admin's threads, foreign text and the clean view are summarised apart. Foreign exchanges fold into a foreign
// summary and leave their placeholders, which changes nothing in the clean view. The clean view is summarised when it
// alone is too long, and from itself alone. So no foreign text decides what it holds, not even by its length.
import { ADMIN } from "../runs/schema.ts";
import { cleanViewOf, isForeign, placeholderOf, withPlaceholdersMerged } from "./clean-view.ts";
import { type Exchange, sizeOf, tokensOf } from "./exchange.ts";
import type { Thread } from "./threads.ts";

/** Less foreign text than this share of the limit is not worth a request, so a thread may be that much over. */
const SMALLEST_FOREIGN_SHARE = 0.25;

export const isSummary = ({ kind }: Exchange): boolean => kind === "summary";

export interface Fold {
  /** What to summarise: the last summary, if there is one, and at least one exchange. */
  group: Exchange[];
  /** What then leaves the thread and what enters it. `summarised` is the start of `group`. */
  apply(all: Exchange[], summarised: Exchange[], summary: Exchange): [gone: Exchange[], added: Exchange[]];
}

/** In tokens. */
export interface Sizes {
  /** Of the thread. */
  limit: number;
  /** What the run that is waiting has room for. */
  wanted: number;
  /** Of a summary. */
  length: number;
  /** Of a request for one. */
  most: number;
}

/** The summaries and the oldest of `candidates`, until `excess` tokens or `most` are taken. */
function oldest(candidates: Exchange[], excess: number, most: number): Exchange[] | undefined {
  const taken = candidates.filter(isSummary);
  for (const [index, exchange] of candidates.filter((each) => !isSummary(each)).entries()) {
    if (index > 0 && (sizeOf(taken) >= excess || sizeOf(taken) + tokensOf(exchange) > most)) break;
    taken.push(exchange);
  }
  return taken.every(isSummary) ? undefined : taken;
}

/** The newest exchange always stays. */
function olderPart(exchanges: Exchange[], { limit, wanted, length, most }: Sizes): Exchange[] | undefined {
  const size = sizeOf(exchanges);
  if (size <= Math.min(limit, wanted)) return undefined;
  return oldest(exchanges.slice(0, -1), size - Math.min(limit / 2, wanted - length), most);
}

/** The date of the first exchange in `view` that stays. */
const endOf = (group: Exchange[], view: Exchange[]): number =>
  view.find((each) => !group.includes(each))?.at ?? Number.POSITIVE_INFINITY;

const foldClean: Fold["apply"] = (all, summarised, summary) => {
  const end = endOf(summarised, cleanViewOf(all));
  return [all.filter((each) => summarised.includes(each) || (each.isPlaceholder && each.at < end)), [summary]];
};

const foldForeign: Fold["apply"] = (all, summarised, summary) => {
  const left = summarised.filter((each) => !isSummary(each)).map(placeholderOf);
  const after = all.flatMap((each) => (!summarised.includes(each) ? each : isSummary(each) ? [] : placeholderOf(each)));
  const needed = new Set(withPlaceholdersMerged(after));
  // It goes ahead of the placeholders, and still counts as being as recent as the last of them.
  const first = {
    ...summary,
    at: Math.min(...summarised.map(({ at }) => at)) - 1,
    clockAt: summary.clockAt ?? summary.at,
  };
  return [summarised, [first, ...left.filter((each) => needed.has(each))]];
};

export function nextFold(thread: Thread, sizes: Sizes): Fold | undefined {
  const all = thread.all();
  // In anyone else's thread, what they typed is foreign too.
  const foreign = thread.conversation.startsWith(ADMIN) ? all.filter(isForeign) : undefined;
  if (!foreign) {
    const group = olderPart(all, sizes);
    return group && { group, apply: (_, summarised, summary) => [summarised, [summary]] };
  }
  const { limit, wanted, length, most } = sizes;
  const view = cleanViewOf(all);
  const clean = olderPart(view, foreign.length > 0 ? { ...sizes, wanted: Number.POSITIVE_INFINITY } : sizes);
  const older = foreign.filter((each) => each !== all.at(-1));
  // Foreign exchanges go before their placeholders do.
  const inTheWay = clean && older.filter((each) => isSummary(each) || each.at < endOf(clean, view));
  const first = inTheWay && oldest(inTheWay, Number.POSITIVE_INFINITY, most);
  if (clean) return first ? { group: first, apply: foldForeign } : { group: clean, apply: foldClean };

  const size = sizeOf(all);
  const isWorthIt = size > limit && sizeOf(older.filter((each) => !isSummary(each))) > limit * SMALLEST_FOREIGN_SHARE;
  const group = (isWorthIt || size > wanted) && oldest(older, size - Math.min(limit / 2, wanted - length), most);
  return group ? { group, apply: foldForeign } : undefined;
}
