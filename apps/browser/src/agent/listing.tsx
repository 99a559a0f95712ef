import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import * as z from "zod";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Time } from "../ui/time.tsx";
import { useKept } from "../ui/use-kept.ts";
import { useLoaded } from "../ui/use-loaded.ts";
import { useOnline } from "../ui/use-online.ts";
import { readTool } from "./read-tool.ts";
import { CALLS, callTool } from "./requests.ts";
import type { View } from "./view.ts";

const entriesSchema = z
  .array(
    z.object({
      id: z.string(),
      date: z.string().nullable(),
      text: z.string(),
      done: z.boolean().optional(),
      foreign: z.unknown().optional(),
    }),
  )
  .default([]);
const pageSchema = z.object({
  entries: entriesSchema,
  tasks: entriesSchema,
  next_offset: z.number().optional(),
  incomplete: z.coerce.string().optional(),
});

export type Entry = z.output<typeof entriesSchema>[number];

export interface Listing {
  /** Undefined until loaded. */
  entries?: Entry[];
  isLoading?: boolean;
  /** What went wrong, and the button for more. */
  footer: VNode;
  /** Calls a tool, then reads the list again. */
  change(tool: string, input: object): Promise<void>;
}

const CHANGING_TOOLS = { memory_recall: ["memory_save", "memory_forget"], task_list: ["task_manage"] };

/**
 * Calls `reload` when the list may have changed: after a run, a call that `isChange` picks, or a gap in the events.
 * A hidden page waits until it is shown, since each call makes a remote agent go on writing.
 */
function followChanges(agent: View["agent"], isChange: (tool: string) => boolean, reload: () => void): () => void {
  let isDue = false;
  function reloadIfDue(): void {
    if (!isDue || document.hidden) return;
    isDue = false;
    reload();
  }
  function onChange(): void {
    isDue = true;
    reloadIfDue();
  }
  document.addEventListener("visibilitychange", reloadIfDue);
  const ends = [
    () => document.removeEventListener("visibilitychange", reloadIfDue),
    agent.on("outcome", ({ conversation }) => conversation !== CALLS && onChange()),
    agent.on("result", ({ conversation, tool }) => conversation === CALLS && isChange(tool) && onChange()),
    agent.on("change", ({ what }) => what === "history" && onChange()),
  ];
  return () => {
    for (const end of ends) end();
  };
}

/** Memories or tasks, a page at a time. */
export function useListing({ agent, status }: View, tool: keyof typeof CHANGING_TOOLS, query?: string): Listing {
  const [pages, setPages] = useState(1);
  // Kept, so that a change also shows if the view was left and opened again while it was saving.
  const version = useKept(`${status.pubkey} ${tool}`, 0);
  const reload = (): void => version.set(version.get() + 1);
  const ownChanges = useRef(0);
  const isOthersChange = (name: string): boolean => ownChanges.current === 0 && CHANGING_TOOLS[tool].includes(name);
  useEffect(() => followChanges(agent, isOthersChange, reload), [agent]);
  const { value, error, isLoading } = useLoaded(async () => {
    const all: Entry[] = [];
    for (let count = 1, offset = 0; ; count++) {
      const page = await readTool(agent, tool, { query, offset }, pageSchema);
      all.push(...page.entries, ...page.tasks);
      if (count === pages || !page.next_offset) return { ...page, all };
      offset = page.next_offset;
    }
  }, [query, pages, version.get()]);
  useOnline(() => error && reload());
  return {
    entries: value?.all,
    isLoading,
    footer: (
      <>
        {isLoading && <p class="muted">Loading…</p>}
        {error && <Notice kind="error">{error}</Notice>}
        {error && <Button onClick={reload}>Try again</Button>}
        {value?.incomplete && <Notice kind="warn">{value.incomplete}</Notice>}
        {value?.next_offset && !isLoading && <Button onClick={() => setPages(pages + 1)}>Show more</Button>}
      </>
    ),
    async change(name, input) {
      ownChanges.current++;
      await callTool(agent, name, input).finally(() => ownChanges.current--);
      reload();
    },
  };
}

export function Provenance({ entry: { date, foreign } }: { entry: Entry }): VNode {
  return (
    <p class="row muted small">
      {date && <Time at={Date.parse(date)} />}
      {foreign ? <span class="badge warn">saved after reading others’ text</span> : null}
    </p>
  );
}
