/** An event by its id, or by its address. */
export type EventPointer = { id: string } | { kind: number; author: string; d: string };

/** One item of an approval question. Only `label` is the tool's own words: the rest is shown as quoted data. */
export type DescribedValue = { label: string } & (
  | { value: unknown }
  /** A public key in hex. The question adds the person's name. */
  | { person: string }
  /** The question adds its author and the start of its text. `known` has them, if the tool has read it lately. */
  | { event: EventPointer; known?: { pubkey: string; content: string } }
);

/**
 * A call in plain words, for an approval question.
 *
 * @example
 * const describe = ({ to }) => ({
 *   summary: "send this message",
 *   arguments: { to: { label: "To", person: to }, body: "Text" },
 * });
 */
export interface CallDescription {
  /** Completes "May I …?". Put no text from the arguments in it. */
  summary: string;
  /**
   * How to show the arguments, in this order. A string is the label for the argument's real value, and `[]` says that
   * the summary covers it. Any argument that is not named here, or is `undefined` here, is listed under its own name.
   */
  arguments?: Record<string, string | DescribedValue | DescribedValue[] | undefined>;
}
