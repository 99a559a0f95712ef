import { type Curve, DidactylError, type Signer } from "@didactyl/signer-interface";
import type * as z from "zod";
import type { Clock } from "./clock.ts";
import { parseJson } from "./events.ts";
import type { LocalStorage } from "./storage.ts";
import type { Transport } from "./transport.ts";
import type { Warn } from "./warning.ts";

/** What every part of this package is handed. */
export interface Runtime {
  /** Our own key, in hex. */
  pubkey: string;
  signer: Signer;
  transport: Transport;
  storage: LocalStorage;
  clock: Clock;
  curve?: Curve;
  warn: Warn;
  /** Fires when the runtime stops. */
  stopping: AbortSignal;
}

/** Reads a JSON row of local storage. A damaged one throws: guessing could lose a message or repeat an action. */
function readRow<Row>(schema: z.ZodType<Row>, key: string, text: string): Row {
  const row = schema.safeParse(parseJson(text));
  if (row.success) return row.data;
  throw new DidactylError(
    "damaged_storage",
    `Local storage is damaged at "${key}". Nothing was deleted. Put back a backup, or move the storage aside to ` +
      "start again from the relays.",
  );
}

export async function readRows<Row>(
  storage: LocalStorage,
  prefix: string,
  schema: z.ZodType<Row>,
): Promise<[string, Row][]> {
  return (await storage.list(prefix)).map(([key, text]) => [key.slice(prefix.length), readRow(schema, key, text)]);
}

export async function readKey<Row>(
  storage: LocalStorage,
  key: string,
  schema: z.ZodType<Row>,
): Promise<Row | undefined> {
  const text = await storage.get(key);
  return text === undefined ? undefined : readRow(schema, key, text);
}
