/** A JSON object whose fields have not been checked. */
export type Fields = Record<string, unknown>;

/**
 * The value of JSON text, or undefined if it is not JSON.
 *
 * @example
 * const settings = schema.safeParse(parseJson(text)).data;
 */
export function parseJson(text: string): unknown {
  try {
    return text ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Whether a value is an object, and not null or a list.
 *
 * @example
 * if (isFields(body) && typeof body.error === "string") console.warn(body.error);
 */
export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * A copy with only the fields that `keep` accepts.
 *
 * @example
 * pickFields({ a: 1, b: null }, (_, value) => value !== null); // { a: 1 }
 */
export function pickFields(fields: Fields, keep: (name: string, value: unknown) => boolean): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([name, value]) => keep(name, value)));
}

/**
 * All the strings in a value.
 *
 * @example
 * textsIn({ to: ["a"], count: 1 }); // ["a"]
 */
export function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
