import { defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { codeOf, DidactylError, seconds } from "@didactyl/util";
import * as z from "zod";
import { createOverwriteGuard } from "../shared/overwrite.ts";
import { saveOutcome } from "../shared/save-outcome.ts";
import { declareRead, isForeign, page, randomId } from "../shared/stored-items.ts";
import { fieldsOf, type Item, itemsOf, taskOf, tasksRecord, withDone, withItems, withText } from "./format.ts";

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

export function taskTools(host: Host): Tool[] {
  const guard = createOverwriteGuard("The task's present text would be lost.");

  const manage = defineTool({
    name: "task_manage",
    description: "Add, update, complete or remove a task on your to-do list.",
    group: "memory",
    reads: [],
    input: changeSchema,
    async effect(change) {
      const item = change.action === "add" ? undefined : find(itemsOf(await tasksRecord(host).read()), change.id);
      return guard.judge(change, destroys(change, item));
    },
    async run(change, call) {
      const { action, text } = change;
      const id = action === "add" ? await call.once("id", randomId) : change.id;
      const now = seconds(host.clock);
      const written = await tasksRecord(host)
        .edit(async (tasks) => {
          call.signal.throwIfAborted();
          const items = itemsOf(tasks);
          const item = find(items, id);
          if (action === "add") {
            const task = { id, text, status: "pending", created_at: now, ...(isForeign(call) && { foreign: "text" }) };
            return item === undefined ? withItems(tasks, [...items, task]) : undefined;
          }
          if (item === undefined) {
            // If this call found the task before a crash, then it has already removed it.
            if (action === "remove" && (await call.once("found", () => false))) return undefined;
            throw new DidactylError("not_found", `No task has the id "${id}". task_list gives the ids.`);
          }
          guard.recheck(change, call, destroys(change, item));
          const after = action === "remove" ? undefined : edited(item, change, isForeign(call), now);
          if (after === item) return undefined;
          if (action === "remove") await call.once("found", () => true);
          return withItems(tasks, items.toSpliced(items.indexOf(item), 1, ...(after ? [after] : [])));
        })
        .catch(explainFull);
      return { id, ...saveOutcome(host, written) };
    },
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
      const all = itemsOf(await tasksRecord(host).read()).map(taskOf);
      all.sort((a, b) => Number(a.done) - Number(b.done));
      const tasks = page(call, all.slice(offset), {});
      const next = offset + tasks.length;
      return { total: all.length, ...(next < all.length && { next_offset: next }), tasks };
    },
  });

  return [manage, list];
}

function explainFull(error: unknown): never {
  if (codeOf(error) !== "too_long") throw error;
  throw new DidactylError("too_long", "The task list is full, so nothing was changed. Remove finished tasks first.");
}
