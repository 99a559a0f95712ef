import { defineTool, type Effect, type Tool } from "@didactyl/core";
import { DidactylError, type LocalStorage, readKey, readRows } from "@didactyl/util";
import * as z from "zod";

const MAX_KEYS = 200;
const EFFECTS = { get: "none", list: "none", set: "store", remove: "control" } satisfies Record<string, Effect>;
const rowSchema = z.object({ version: z.literal(1), value: z.string(), foreign: z.boolean() });

/**
 * Despite the tool's name, it uses a prefix in the encrypted storage. It cannot reach `window.localStorage` or the
 * login.
 */
export function localStorageTool(storage: LocalStorage): Tool {
  return defineTool({
    name: "browser_local_storage",
    description: "Keep text under a key, in this browser only.",
    input: z.object({
      action: z.enum(["get", "set", "remove", "list"]),
      key: z.string().trim().max(200).optional(),
      value: z.string().max(50_000).optional(),
    }),
    group: "browser",
    effect: ({ action }) => ({ effect: EFFECTS[action] }),
    describe: ({ action }) => ({
      summary: `${action} what I keep in this browser`,
      arguments: { action: [], key: "Key", value: "Text" },
    }),
    reads: ["private"],
    resumable: true,
    async run({ action, key, value }, call) {
      if (action === "list") {
        const rows = await readRows(storage, "", rowSchema);
        if (rows.some(([, row]) => row.foreign)) call.reads(["private", "foreign"]);
        return { keys: rows.map(([name]) => decodeURIComponent(name)) };
      }
      if (!key) throw new DidactylError("bad_input", `Give a key to ${action}.`);
      const name = encodeURIComponent(key);
      const row = await readKey(storage, name, rowSchema);
      if (action === "get") {
        if (row?.foreign) call.reads(["private", "foreign"]);
        return { value: row?.value ?? null };
      }
      call.reads([]);
      if (action === "remove") return storage.write({ [name]: undefined }).then(() => ({ removed: Boolean(row) }));
      if (value === undefined) throw new DidactylError("bad_input", "Give a value to set.");
      if (!row && (await storage.list("")).length >= MAX_KEYS) {
        throw new DidactylError("too_many", `There is room for ${MAX_KEYS} keys. Remove one first.`);
      }
      await storage.write({ [name]: JSON.stringify({ version: 1, value, foreign: call.labels.includes("foreign") }) });
      return { key };
    },
  });
}
