import { type CallContext, defineTool, type Tool } from "@didactyl/core";
import type { Host, Written } from "@didactyl/nostr";
import { codeOf, DidactylError, seconds } from "@didactyl/util";
import * as z from "zod";
import { createOverwriteGuard } from "../shared/overwrite.ts";
import { saveOutcome } from "../shared/save-outcome.ts";
import { declareRead, foreignNotice, idOfText, isForeign, page, randomId } from "../shared/stored-items.ts";
import { fieldsOf, type Item, itemsOf, type Task, taskOf, withDone, withItems, withText } from "./format.ts";
import { createTaskStore, HEAD } from "./store.ts";

const changeSchema = z
  .object({
    action: z.enum(["add", "update", "complete", "remove"]),
    text: z.string().trim().max(1000).optional(),
    id: z.string().trim().max(200).optional().describe("From task_list"),
    done: z.boolean().optional().describe("With update: false reopens the task"),
  })
  .refine(({ action, id }) => action === "add" || id, { path: ["id"], error: "name the task. task_list gives the ids" })
  .refine(({ action, text, done }) => text || (action === "update" ? done !== undefined : action !== "add"), {
    path: ["text"],
    error: "say what the task is",
  });
type Change = z.output<typeof changeSchema>;

const find = (items: Item[], id: string | undefined): Item | undefined => items.find((item) => taskOf(item).id === id);

/** Whether the change would remove or replace text that a trusted run wrote. */
function destroys({ action, text }: Change, item: Item | undefined): boolean {
  if (item === undefined || fieldsOf(item).foreign === "text") return false;
  return action === "remove" || (action === "update" && Boolean(text) && text !== taskOf(item).text);
}

function edited(item: Item, { action, text, done }: Change, foreign: boolean, now: number): Item {
  const task = taskOf(item);
  let fields = fieldsOf(item);
  const finished = action === "complete" || (done ?? task.done);
  if (finished !== task.done) {
    // This is marked "status", not "text", so that removing the task still needs approval after foreign text.
    fields = { ...withDone(fields, finished), foreign: fields.foreign || (foreign ? "status" : undefined) };
  }
  if (action === "update" && text && text !== task.text) {
    fields = { ...withText(fields, text), foreign: foreign ? "text" : undefined };
  }
  const unchanged = JSON.stringify(fields) === JSON.stringify(fieldsOf(item));
  return unchanged ? item : { ...fields, id: fields.id || task.id, updated_at: now };
}

/** For the admin's commands. */
export interface TaskAccess {
  /** Open tasks first. */
  all(): Promise<Task[]>;
  /** Takes the foreign mark off. Throws if the task's text is no longer that. */
  vouch(task: Task): Promise<void>;
}

export function taskTools(host: Host): { tools: Tool[] } & TaskAccess {
  const guard = createOverwriteGuard();
  const store = createTaskStore(host);
  const lookUp = async (id: string | undefined): Promise<{ item: Item; holders: string[] } | undefined> =>
    (await store.load()).findLast(({ item }) => taskOf(item).id === id);

  /** Changes the tasks of one record, and makes room if they no longer fit. */
  async function edit(
    name: string,
    id: string | undefined,
    change: (items: Item[]) => Item[] | undefined,
  ): Promise<Written> {
    const write = (): Promise<Written> =>
      store.record(name).edit((tasks) => {
        const items = change(itemsOf(tasks));
        return items && withItems(tasks, items);
      });
    return write().catch(async (error) => {
      if (codeOf(error) !== "too_long") throw error;
      await store.makeRoom(name, id);
      return write();
    });
  }

  async function add(text: string | undefined, call: CallContext): Promise<object> {
    const id = await call.once("id", randomId);
    if (await lookUp(id)) return { id, ...foreignNotice(call) };
    const created_at = seconds(host.clock);
    const task = { id, text, status: "pending", created_at, ...(isForeign(call) && { foreign: "text" }) };
    const written = await edit(HEAD, id, (items) => {
      call.signal.throwIfAborted();
      return find(items, id) === undefined ? [...items, task] : undefined;
    });
    return { id, ...foreignNotice(call), ...saveOutcome(host, written) };
  }

  async function alter(change: Change, call: CallContext): Promise<object> {
    const { action, id } = change;
    const found = await lookUp(id);
    // If this call found the task before a crash, then it may already have removed it.
    await call.once("found", () => {
      if (found) return true;
      throw new DidactylError("not_found", `No task has the id "${id}". task_list gives the ids.`);
    });
    let written: Written | undefined;
    for (const name of found?.holders ?? []) {
      written = await edit(name, id, (items) => {
        call.signal.throwIfAborted();
        const item = find(items, id);
        if (item === undefined && action === "remove") return undefined;
        if (item === undefined) throw new DidactylError("changed", "It was moved or removed meanwhile. Try again.");
        guard.recheck(change, call, destroys(change, item));
        const after = action === "remove" ? undefined : edited(item, change, isForeign(call), seconds(host.clock));
        return after === item ? undefined : items.toSpliced(items.indexOf(item), 1, ...(after ? [after] : []));
      });
    }
    if (found && action === "remove") await store.noteRemoved(found.item);
    return { id, ...(action !== "remove" && written?.changed && foreignNotice(call)), ...saveOutcome(host, written) };
  }

  async function all(): Promise<Task[]> {
    // A task can be added while a relay is silent, but that silence must not pass for an empty list.
    await store.record(HEAD).read({ mergeLater: false });
    return (await store.load()).map(({ item }) => taskOf(item)).sort((a, b) => Number(a.done) - Number(b.done));
  }

  // In a merge the mark wins, and so does a removal. So the task is removed, and its text takes a new id.
  async function vouch({ id, text }: Task): Promise<void> {
    const found = await lookUp(id);
    for (const name of found?.holders ?? []) {
      await edit(name, id, (items) => {
        const item = find(items, id);
        if (item === undefined || taskOf(item).text !== text) {
          throw new DidactylError("changed", "That task has just changed. Send /vouch to see it.");
        }
        return items.with(items.indexOf(item), {
          ...fieldsOf(item),
          id: idOfText(`vouched ${id}`),
          foreign: undefined,
        });
      });
    }
    if (found) await store.noteRemoved(found.item);
  }

  const manage = defineTool({
    name: "task_manage",
    description: "Add, update, complete or remove a task on your to-do list.",
    group: "memory",
    reads: [],
    input: changeSchema,
    async effect(change) {
      const item = change.action === "add" ? undefined : (await lookUp(change.id))?.item;
      const text = item === undefined ? "" : taskOf(item).text;
      return guard.judge(change, destroys(change, item), `The task now says:\n${text}`);
    },
    describe: ({ action }) => ({
      summary: `${action} this task`,
      arguments: { action: [], id: [], text: "New text", done: "Done" },
    }),
    run: (change, call) => (change.action === "add" ? add(change.text, call) : alter(change, call)),
  });

  const list = defineTool({
    name: "task_list",
    description: "Your to-do list, open tasks first.",
    group: "memory",
    effect: "none",
    reads: ["private", "foreign"],
    input: z.object({ offset: z.int().min(0).optional() }),
    async run({ offset = 0 }, call) {
      declareRead(call, []);
      const whole = await all();
      const tasks = page(call, whole.slice(offset), {});
      const next = offset + tasks.length;
      return { total: whole.length, ...(next < whole.length && { next_offset: next }), tasks };
    },
  });

  return { tools: [manage, list], all, vouch };
}
