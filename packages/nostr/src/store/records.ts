import type { NostrEvent } from "@didactyl/signer-interface";
import { codeOf, DidactylError, parseJson } from "@didactyl/util";
import * as z from "zod";
import { identifierOf } from "../events.ts";
import type { Runtime } from "../runtime.ts";
import { isSignerAway } from "../signer-errors.ts";
import { selfCipher } from "./cipher.ts";
import { keepingDecrypted } from "./decrypted.ts";
import type { EditOptions, Store, Written } from "./store.ts";

export const RECORD = 30078;
export { MAX_RECORD_BYTES } from "./cipher.ts";

/** Gives a record's new value from its current one, or undefined to leave it as it is. */
export type RecordChange<Value> = (current: Value | undefined) => Value | undefined | Promise<Value | undefined>;

/**
 * Named private texts: NIP-78 events (kind 30078), encrypted to ourselves with NIP-44. Reading or editing a record that
 * cannot be decrypted or parsed rejects, so that it is never overwritten.
 */
export interface Records {
  /** The names of the records in the mirror that are not empty. */
  names(prefix?: string): string[];
  /** The local copy, without asking a relay. If it is undefined, a relay may still hold one. */
  peek(d: string): Promise<string | undefined>;
  read(d: string, options?: EditOptions): Promise<string | undefined>;
  /** `change` gives undefined to leave the record as it is, and "" to empty it. */
  edit(d: string, change: RecordChange<string>, options?: EditOptions): Promise<Written>;
  /** Use loose schemas, so that fields we do not know survive an edit. */
  json<Value>(d: string, schema: z.ZodType<Value>): JsonRecord<Value>;
  /** Encrypts to ourselves, for other kinds of private event. */
  encrypt(text: string): Promise<string>;
  decrypt(event: NostrEvent): Promise<string>;
}

export interface JsonRecord<Value> {
  peek(): Promise<Value | undefined>;
  read(options?: EditOptions): Promise<Value | undefined>;
  edit(change: RecordChange<Value>, options?: EditOptions): Promise<Written>;
}

function unreadable(d: string, why: string): DidactylError {
  return new DidactylError("unreadable_record", `The record "${d}" ${why}, so it is left as it is.`);
}

/**
 * Keeps records in `store`. With `keepDecrypted`, what was once read or written is also kept as plain text in the
 * runtime's storage, and needs no signer from then on.
 *
 * @example
 * const records = createRecords(network, store);
 * const todo = records.json("my-app/todo", z.looseObject({ items: z.array(z.string()) }));
 * await todo.edit((current) => ({ ...current, items: [...(current?.items ?? []), "Buy milk"] }));
 */
export function createRecords(runtime: Runtime, store: Store, options: { keepDecrypted?: boolean } = {}): Records {
  const cipher = selfCipher(runtime);
  const kept = options.keepDecrypted ? keepingDecrypted(runtime, store, cipher) : undefined;
  const encrypt = (kept ?? cipher).seal;

  async function decrypt(event: NostrEvent): Promise<string> {
    const { content } = event;
    if (!content) return "";
    // Anyone can copy our ciphertext into an event of their own.
    if (event.pubkey !== runtime.pubkey) throw unreadable(identifierOf(event), "is someone else's");
    try {
      return await (kept ? kept.open(event) : cipher.open(content));
    } catch (error) {
      if (isSignerAway(error) || codeOf(error) === "no_cipher") throw error;
      throw unreadable(identifierOf(event), "cannot be decrypted");
    }
  }

  const open = async (event: NostrEvent | undefined): Promise<string | undefined> => event && decrypt(event);
  const peek: Records["peek"] = (d) => open(store.peek({ kind: RECORD, d }));
  const read: Records["read"] = async (d, options) => open(await store.read({ kind: RECORD, d }, options));
  const edit: Records["edit"] = (d, change, options) =>
    store.edit(
      { kind: RECORD, d },
      async (event) => {
        const before = await open(event);
        const after = await change(before);
        if (after === undefined || after === (before ?? "")) return undefined;
        return { tags: event?.tags ?? [], content: after && (await encrypt(after)) };
      },
      options,
    );

  return {
    peek,
    read,
    edit,
    encrypt,
    decrypt,
    names: (prefix = "") =>
      store
        .list(RECORD)
        .flatMap((event) => (event.content && identifierOf(event).startsWith(prefix) ? [identifierOf(event)] : []))
        .sort(),
    json<Value>(d: string, schema: z.ZodType<Value>): JsonRecord<Value> {
      function parse(text: string | undefined): Value | undefined {
        if (!text?.trim()) return undefined;
        const json = parseJson(text);
        const result = schema.safeParse(json);
        if (result.success) return result.data;
        const where = z.core.toDotPath(result.error.issues[0]?.path ?? []);
        const why = json === undefined ? "is not JSON" : `is not in a form that I know${where && ` (at ${where})`}`;
        throw unreadable(d, why);
      }
      return {
        peek: async () => parse(await peek(d)),
        read: async (options) => parse(await read(d, options)),
        edit: (change, options) => edit(d, async (text) => JSON.stringify(await change(parse(text))), options),
      };
    },
  };
}
