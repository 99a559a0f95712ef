// Keeps the text of our encrypted events in local storage, so that they can be read while the signer is out of reach.
// There is one row for each address, and it goes when its version does.
import type { NostrEvent } from "@didactyl/signer-interface";
import { readRows } from "@didactyl/util";
import QuickLRU from "quick-lru";
import * as z from "zod";
import type { Runtime } from "../runtime.ts";
import type { SelfCipher } from "./cipher.ts";
import { addressKey, addressOf } from "./mirror.ts";
import type { Store } from "./store.ts";

const PREFIX = "decrypted/";
const rowSchema = z.object({ kind: z.int(), d: z.string().optional(), id: z.string(), text: z.string() });

export interface EventCipher {
  seal: SelfCipher["seal"];
  open(event: NostrEvent): Promise<string>;
}

export function keepingDecrypted({ storage }: Runtime, store: Store, cipher: SelfCipher): EventCipher {
  const sealedHere = new QuickLRU<string, string>({ maxSize: 16 });
  const keyOf = (event: NostrEvent): string => addressKey(addressOf(event));
  const loading = load().catch(() => new Map<string, z.output<typeof rowSchema>>());

  async function load(): Promise<Map<string, z.output<typeof rowSchema>>> {
    const rows = new Map(await readRows(storage, PREFIX, rowSchema));
    const stale = [...rows].filter(([, row]) => store.peek(row)?.id !== row.id);
    if (stale.length > 0) await storage.write(Object.fromEntries(stale.map(([key]) => [PREFIX + key, undefined])));
    return rows;
  }

  async function keep(event: NostrEvent, text: string | undefined): Promise<void> {
    const [rows, key, address] = [await loading, keyOf(event), addressOf(event)];
    if (store.peek(address)?.id !== event.id) return;
    const row = text === undefined ? undefined : { ...address, id: event.id, text };
    if (row) rows.set(key, row);
    else if (!rows.delete(key)) return;
    // Without the copy, the signer is asked again.
    await storage.write({ [PREFIX + key]: row && JSON.stringify(row) }).catch(() => {});
  }

  store.onChange((event) => void keep(event, sealedHere.get(event.content)));

  return {
    async seal(text) {
      const content = await cipher.seal(text);
      sealedHere.set(content, text);
      return content;
    },
    async open(event) {
      const row = (await loading).get(keyOf(event));
      if (row?.id === event.id) return row.text;
      const text = await cipher.open(event.content);
      await keep(event, text);
      return text;
    },
  };
}
