import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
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

/** Memories or tasks, a page at a time. They are read again after each of the agent's runs. */
export function useListing({ agent, status }: View, tool: "memory_recall" | "task_list", query?: string): Listing {
  const [pages, setPages] = useState(1);
  // Kept, so that a change also shows if the view was left and opened again while it was saving.
  const version = useKept(`${status.pubkey} ${tool}`, 0);
  const reload = (): void => version.set(version.get() + 1);
  useEffect(() => agent.on("outcome", ({ conversation }) => conversation !== CALLS && reload()), [agent]);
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
    change: (name, input) => callTool(agent, name, input).then(reload),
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
