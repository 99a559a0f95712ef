import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import * as z from "zod";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Time } from "../ui/time.tsx";
import { useLoaded } from "../ui/use-loaded.ts";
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
  /** What went wrong, and the button for more. */
  footer: VNode;
  /** Calls a tool, then reads the list again. */
  change(tool: string, input: object): Promise<void>;
}

/** Memories or tasks, a page at a time. They are read again after each of the agent's runs. */
export function useListing(agent: View["agent"], tool: "memory_recall" | "task_list", query?: string): Listing {
  const [pages, setPages] = useState(1);
  const [version, setVersion] = useState(0);
  const reload = (): void => setVersion((before) => before + 1);
  useEffect(() => agent.on("outcome", ({ conversation }) => conversation !== CALLS && reload()), [agent]);
  const { value, error } = useLoaded(async () => {
    const all: Entry[] = [];
    for (let count = 1, offset = 0; ; count++) {
      const page = pageSchema.parse(await callTool(agent, tool, { query, offset }));
      all.push(...page.entries, ...page.tasks);
      if (count === pages || !page.next_offset) return { ...page, all };
      offset = page.next_offset;
    }
  }, [query, pages, version]);
  return {
    entries: value?.all,
    footer: (
      <>
        {!value && !error && <p class="muted">Loading…</p>}
        {error && <Notice kind="error">{error}</Notice>}
        {value?.incomplete && <Notice kind="warn">{value.incomplete}</Notice>}
        {value?.next_offset && <Button onClick={() => setPages(pages + 1)}>Show more</Button>}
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
