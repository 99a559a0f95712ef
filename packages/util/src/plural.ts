/**
 * A number with its English noun, for nouns whose plural adds an "s".
 *
 * @example
 * plural(2, "relay"); // "2 relays"
 */
export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
