// The task list is JSON in the encrypted NIP-78 record (kind 30078) named "tasks". Other runtimes write it too, in
// several shapes, so an edit keeps the shape and the fields that it finds. A task's `foreign` field says what a run
// that had read foreign text did to it: wrote its "text", or only changed its "status".

import type { Fields } from "@didactyl/util";
import * as z from "zod";
import { idOfText } from "../shared/stored-items.ts";
import { isoDate } from "../shared/text.ts";

const itemSchema = z.union([z.string(), z.record(z.string(), z.unknown())]);
const itemsSchema = z.array(itemSchema);

/** We write `{ v: 1, tasks }`. Other runtimes may store a bare list, and a task as bare text. */
export const tasksSchema = z.union([
  itemsSchema,
  z.looseObject({ v: z.literal(1).optional(), tasks: itemsSchema }),
  z.strictObject({}).transform(() => ({ v: 1 as const, tasks: [] })),
]);

export type Tasks = z.output<typeof tasksSchema>;
export type Item = z.output<typeof itemSchema>;

export interface Task {
  id: string;
  text: string;
  done: boolean;
  /** When it was added, in ISO 8601, if that is known. */
  date: string | null;
  foreign?: true;
}

const TEXT_FIELDS = ["text", "title", "task", "content", "description"];
const DONE_FIELDS = ["done", "completed"];
const DONE_STATUS = /^(done|completed?|finished|closed|cancell?ed)$/i;

export const itemsOf = (tasks: Tasks | undefined): Item[] => (Array.isArray(tasks) ? tasks : (tasks?.tasks ?? []));

/** Keeps the form in which the record was found. */
export function withItems(tasks: Tasks | undefined, items: Item[]): Tasks {
  return Array.isArray(tasks) ? items : { v: 1, ...tasks, tasks: items };
}

export const fieldsOf = (item: Item): Fields => (typeof item === "string" ? { text: item } : item);

const textFieldOf = (fields: Fields): string => TEXT_FIELDS.find((name) => typeof fields[name] === "string") ?? "text";

export function taskOf(item: Item): Task {
  const fields = fieldsOf(item);
  const { id, status, created_at, foreign } = fields;
  const written = fields[textFieldOf(fields)];
  const text = typeof written === "string" ? written : JSON.stringify(item);
  return {
    id: typeof id === "number" || (typeof id === "string" && id) ? String(id) : idOfText(text),
    text,
    done: DONE_FIELDS.some((name) => fields[name]) || (typeof status === "string" && DONE_STATUS.test(status)),
    date: dateOf(created_at),
    ...(Boolean(foreign) && { foreign: true }),
  };
}

function dateOf(value: unknown): string | null {
  // A number is in seconds, unless it is so large that it must be in milliseconds.
  const time = typeof value === "number" ? value * (value < 1e11 ? 1000 : 1) : typeof value === "string" && value;
  return isoDate(time || Number.NaN);
}

export const withText = (fields: Fields, text: string): Fields => ({ ...fields, [textFieldOf(fields)]: text });

export function withDone(fields: Fields, done: boolean): Fields {
  const flags = DONE_FIELDS.filter((name) => name in fields).map((name) => [name, done]);
  return { ...fields, ...Object.fromEntries(flags), status: done ? "done" : "pending" };
}
