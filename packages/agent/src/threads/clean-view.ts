// A thread's clean view has the admin's own words and the exchanges that read nothing foreign. All else becomes a
// placeholder, which shows that something was there and nothing more. Two threads that differ only in foreign text
// therefore have the same clean view, and a model that is shown it cannot have been steered by others.
import { type Exchange, said } from "./exchange.ts";

const PLACEHOLDER = "[Hidden, since it drew on text by others. It was dealt with: do not redo it.]";

export const isForeign = ({ labels }: Exchange): boolean => labels.includes("foreign");

/** The same object each time, since sizes are remembered by object. */
const placeholders = new WeakMap<Exchange, Exchange>();

/** What is left of a foreign message or notice without its foreign text. */
export function placeholderOf(exchange: Exchange): Exchange {
  const { id, at, clockAt, expiresAt, kind, context, text } = exchange;
  const typed = kind === "message" ? { context, text } : { text: "[No message.]" };
  const known = placeholders.get(exchange);
  const placeholder = known ?? {
    id,
    at,
    clockAt,
    expiresAt,
    kind,
    ...typed,
    steps: [said(PLACEHOLDER)],
    labels: [],
    isPlaceholder: true,
  };
  placeholders.set(exchange, placeholder);
  return placeholder;
}

/** A notice's placeholder that follows another placeholder is left out, so that they cannot be counted. */
export function withPlaceholdersMerged(exchanges: Exchange[]): Exchange[] {
  return exchanges.filter(
    ({ kind, isPlaceholder }, index) => !(isPlaceholder && kind === "notice" && exchanges[index - 1]?.isPlaceholder),
  );
}

/** A foreign summary leaves no trace: the exchanges that it stands for have left their placeholders in the thread. */
export function cleanViewOf(exchanges: Exchange[]): Exchange[] {
  const kept = exchanges.filter((each) => !(isForeign(each) && each.kind === "summary"));
  return withPlaceholdersMerged(kept.map((each) => (isForeign(each) ? placeholderOf(each) : each)));
}
