// How each kind of state falls into entries, and is put together again. docs/memory.md and docs/events.md describe the
// formats themselves.

import { type Fields, isFields, parseJson, union } from "@didactyl/util";
import * as z from "zod";
import { relayUrls } from "../address.ts";
import { MAX_REMOVALS, type Policy } from "./policy.ts";
import type { Body } from "./store.ts";

/** Each entry's text by what identifies it, oldest first. */
export type Entries = Map<string, string>;

/** Its bodies are decrypted. */
export interface Format {
  /** Throws if the body is in a form that is not known. */
  split(body: Body): Entries;
  /** All that is not an entry comes from `newer`. */
  join(entries: Entries, newer: Body): Body;
  /** For an entry that differs between the two. Without this, the winner's is taken. */
  combine?(winner: string, loser: string, key: string): string;
  /** An entry that was removed never comes back, so its removal beats a later edit. */
  removalIsFinal?: boolean;
  /** Whether two versions that both have this entry are related. Without this, any entry shows that. */
  showsKinship?(key: string): boolean;
  /** The content is not encrypted. */
  isPlain?: boolean;
  /** How the names begin of the records that take what does not fit. */
  overflow?: string;
}

const MEMORY_HEADER = /^<!-- didactyl \d+ entry (\w+) (\S+)(.*)/;
/** An entry with its quoted lines, or else a pointer, a paragraph or a list item. */
const MEMORY_BLOCK =
  /^<!-- didactyl \d+ entry .*\s*(?:^>.*(?:\r?\n)?)*|^<!-- didactyl .*|^.*\S.*(?:\r?\n(?![-*+]\s|\d+[.)]\s|#+\s|<!-- didactyl ).*\S.*)*/gm;

const memory: Format = {
  removalIsFinal: true,
  overflow: "didactyl/memory/000000-",
  split({ content }) {
    // JavaScript also ends a line at these two characters, which the format does not.
    const [hidden, shown] = [/[\u2028\u2029]/g, /\0([89])/g];
    const text = content.replace(hidden, (char) => `\0${char === "\u2028" ? 8 : 9}`);
    const blocks = (text.match(MEMORY_BLOCK) ?? []).map((block) =>
      block.replace(/[\r\n]+$/, "").replace(shown, (_, digit) => (digit === "8" ? "\u2028" : "\u2029")),
    );
    return new Map(blocks.map((block) => [MEMORY_HEADER.exec(block)?.[1] ?? block, block]));
  },
  join(entries, { tags }) {
    const dateOf = (block: string): number => Date.parse(MEMORY_HEADER.exec(block)?.[2] ?? "") || 0;
    const blocks = [...entries.values()].sort((a, b) => dateOf(a) - dateOf(b));
    return { tags, content: blocks.map((block) => `${block}\n\n`).join("") };
  },
  combine: (winner, loser) => (MEMORY_HEADER.exec(loser)?.[3]?.includes(" foreign ") ? loser : winner),
};

const itemsSchema = z.array(z.union([z.string(), z.record(z.string(), z.unknown())]));
const tasksSchema = z.union([
  itemsSchema,
  z.looseObject({ v: z.literal(1).optional(), tasks: itemsSchema }),
  z.strictObject({}).transform(() => ({ tasks: [] })),
]);
const tasksIn = (content: string): z.output<typeof tasksSchema> => tasksSchema.parse(parseJson(content || "{}"));

const tasks: Format = {
  removalIsFinal: true,
  overflow: "didactyl/tasks/",
  split({ content }) {
    const list = tasksIn(content);
    return new Map(
      (Array.isArray(list) ? list : list.tasks).map((item) => {
        // Programs that count their ids give the same one to different tasks, so the date is part of the key.
        const key = isFields(item) && item.id !== undefined ? [item.id, item.created_at] : item;
        return [JSON.stringify(key), JSON.stringify(item)];
      }),
    );
  },
  join(entries, { tags, content }) {
    const [list, items] = [tasksIn(content), [...entries.values()].map(parseJson)];
    return { tags, content: JSON.stringify(Array.isArray(list) ? items : { v: 1, ...list, tasks: items }) };
  },
  combine(winner, loser) {
    const [kept, lost] = [parseJson(winner), parseJson(loser)];
    if (!isFields(kept) || !isFields(lost) || kept.foreign || !lost.foreign) return winner;
    // "text" would let a foreign run remove, without asking, text that a trusted run wrote.
    return JSON.stringify({ ...kept, foreign: kept.text === lost.text ? lost.foreign : "status" });
  },
};

const words: Format = {
  split: ({ content }) => new Map((content.match(/\S+/g) ?? []).map((word) => [word, word])),
  join: (entries, { tags }) => ({ tags, content: [...entries.keys()].slice(-MAX_REMOVALS).join(" ") }),
};

/** What is true of one model server only. It is one entry, so that no server is ever sent another's key. */
const ENDPOINT = ["provider", "base_url", "api_key", "api", "context_tokens", "extra_body", "prices", "pay"];
const ENDPOINT_KEY = "[]";
/** These hold an address and its key, so each is one entry too. */
const SERVICES = ["search", "transcription"];
const fieldsSchema = z.record(z.string(), z.unknown());
const fieldsIn = (text: string): Fields => fieldsSchema.parse(parseJson(text || "{}"));

const settings: Format = {
  split({ content }) {
    const all = Object.entries(fieldsIn(content));
    const endpoint = all.filter(([name]) => ENDPOINT.includes(name));
    const paths = all.flatMap(([name, value]): [string[], unknown][] => {
      if (ENDPOINT.includes(name)) return [];
      if (!isFields(value) || SERVICES.includes(name)) return [[[name], value]];
      return Object.entries(value).map(([key, inner]) => [[name, key], inner]);
    });
    if (endpoint.length > 0) paths.push([[], Object.fromEntries(endpoint)]);
    return new Map(paths.map(([path, value]) => [JSON.stringify(path), JSON.stringify(value)]));
  },
  join(entries, { tags }) {
    let tree = fieldsIn(entries.get(ENDPOINT_KEY) ?? "");
    for (const [path, text] of entries) {
      const [name, key] = z.array(z.string()).parse(parseJson(path));
      if (name === undefined) continue;
      const [branch, value] = [tree[name], parseJson(text)];
      tree = { ...tree, [name]: key === undefined ? value : { ...(isFields(branch) && branch), [key]: value } };
    }
    return { tags, content: JSON.stringify(tree) };
  },
  combine(winner, loser, key) {
    if (key !== ENDPOINT_KEY) return winner;
    const [kept, lost] = [fieldsIn(winner), fieldsIn(loser)];
    const isSameServer = kept.base_url === lost.base_url && (kept.base_url || kept.provider === lost.provider);
    const extra = isSameServer ? Object.entries(lost).filter(([name]) => !(name in kept)) : [];
    return JSON.stringify({ ...kept, ...Object.fromEntries(extra) });
  },
};

const tagsSchema = z.array(z.array(z.string()));
const listItemSchema = z.tuple([z.boolean(), z.array(z.string())]);

function keyOfItem([name = "", value = ""]: string[]): string {
  // A list has only one of each of these (NIP-51).
  if (["d", "title", "image", "description", "alt", "client"].includes(name)) return name;
  if (name === "relay") return `relay ${relayUrls([value])[0] ?? value}`;
  return `${name} ${/^(p|e|t|word)$/.test(name) ? value.toLowerCase() : value}`;
}

/** An entry is `[isPrivate, tag]`. With `isPlain`, there are no private items and the content is kept as it is. */
function list(isPlain: boolean): Format {
  return {
    isPlain,
    split({ tags, content }) {
      const hidden = isPlain ? [] : tagsSchema.parse(parseJson(content || "[]"));
      const items = [...tags.map((tag) => [false, tag] as const), ...hidden.map((tag) => [true, tag] as const)];
      const entries = new Map(items.map((item) => [keyOfItem(item[1]), JSON.stringify(item)]));
      entries.delete("d");
      return isPlain && content ? entries.set("", content) : entries;
    },
    join(entries) {
      const items = [...entries].flatMap(([key, text]) => (key ? [listItemSchema.parse(parseJson(text))] : []));
      const part = (wanted: boolean): string[][] => items.flatMap(([hidden, tag]) => (hidden === wanted ? [tag] : []));
      return {
        tags: part(false),
        content: part(true).length > 0 ? JSON.stringify(part(true)) : (entries.get("") ?? ""),
      };
    },
    // A merge never publishes an item that one side keeps private.
    combine: (winner, loser, key) => (key && loser.startsWith("[true") && !winner.startsWith("[true") ? loser : winner),
  };
}

const walletTagsIn = (content: string): string[] =>
  tagsSchema.parse(parseJson(content || "[]")).map((tag) => JSON.stringify(tag));

/** NIP-60. Ecash may be locked to the key of either version, so both are kept. */
const wallet: Format = {
  split: ({ content }) => new Map(walletTagsIn(content).map((tag) => [tag, tag])),
  join(entries, { tags, content }) {
    // Most wallets read only the first key, and the newer version's is the one that was announced last.
    const ordered = union(walletTagsIn(content), [...entries.keys()]).filter((tag) => entries.has(tag));
    return { tags, content: `[${ordered.join()}]` };
  },
  showsKinship: (key) => key.startsWith('["privkey"'),
};

export const FORMATS: Partial<Record<Policy, Format>> = {
  memory,
  tasks,
  words,
  settings,
  entries: settings,
  list: list(false),
  publicList: list(true),
  wallet,
};
