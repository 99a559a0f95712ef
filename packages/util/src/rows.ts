import { DidactylError } from "./error.ts";
import { parseJson } from "./json.ts";
import type { LocalStorage } from "./storage.ts";

/** The part of a zod schema that is used. */
export interface RowSchema<Row> {
  safeParse(value: unknown): { success: true; data: Row } | { success: false };
}

/** A damaged row throws: guessing could lose a message or repeat an action. */
function readRow<Row>(schema: RowSchema<Row>, key: string, text: string): Row {
  const row = schema.safeParse(parseJson(text));
  if (row.success) return row.data;
  throw new DidactylError(
    "damaged_storage",
    `Local storage is damaged at "${key}". Nothing was deleted. Put back a backup, or move the storage aside to ` +
      "start again from the relays.",
  );
}

/**
 * The JSON rows under `prefix`, each with the rest of its key.
 *
 * @example
 * const visitsByName = new Map(await readRows(storage, "visits/", z.int()));
 */
export async function readRows<Row>(
  storage: LocalStorage,
  prefix: string,
  schema: RowSchema<Row>,
): Promise<[string, Row][]> {
  return (await storage.list(prefix)).map(([key, text]) => [key.slice(prefix.length), readRow(schema, key, text)]);
}

/**
 * The JSON row at `key`, if there is one.
 *
 * @example
 * const count = (await readKey(storage, "visits", z.int())) ?? 0;
 */
export async function readKey<Row>(
  storage: LocalStorage,
  key: string,
  schema: RowSchema<Row>,
): Promise<Row | undefined> {
  const text = await storage.get(key);
  return text === undefined ? undefined : readRow(schema, key, text);
}
