import type { VNode } from "preact";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { useKept } from "../ui/use-kept.ts";
import type { View } from "./view.ts";

interface Edit {
  text: string;
  /** The stored value that was edited. Undefined after a save that it outlasted, until the next key. */
  from?: string;
}

export interface Fields<Name extends string> {
  values: Record<Name, string>;
  /** The fields that differ from what is stored. */
  edited: Name[];
  set(change: Partial<Record<Name, string>>): void;
  /** The props that tie a `Field` to a value. */
  bind(name: Name): { value: string; onValue(value: string): void; notice?: VNode };
  /**
   * Runs `write`, then forgets the edits, except those made meanwhile. Resolves to whether none is left.
   * Throws instead while an edited field was also changed elsewhere.
   */
  save(write: () => Promise<unknown>): Promise<boolean>;
  discard(): void;
}

function Conflict({ theirs, keep, drop }: { theirs: string; keep(): void; drop(): void }): VNode {
  // A choice counts as an edit, which ends the form's last report.
  const choosing = (choice: () => void) => (event: Event) => {
    event.target?.dispatchEvent(new Event("input", { bubbles: true }));
    choice();
  };
  return (
    <Notice kind="warn">
      <div class="stack">
        <p>While you were editing, this was {theirs ? "changed elsewhere to:" : "emptied elsewhere."}</p>
        {theirs && <pre>{theirs}</pre>}
        <div class="row">
          <Button onClick={choosing(keep)}>Keep mine</Button>
          <Button onClick={choosing(drop)}>Use theirs</Button>
        </div>
      </div>
    </Notice>
  );
}

/**
 * A field shows its stored value, which may change, until it is edited. The edits of each agent's `form` outlast a
 * look at another view.
 */
export function useFields<Name extends string>(view: View, form: string, stored: Record<Name, string>): Fields<Name> {
  const kept = useKept(`${view.status.pubkey} fields ${form}`, new Map<Name, Edit>());
  const saving = useKept(`${view.status.pubkey} saving ${form}`, false);
  const values = { ...stored };
  for (const [name, { text }] of kept.get()) values[name] = text;
  const edited = [...kept.get().keys()].filter((name) => values[name] !== stored[name]);
  // Our own save changes the stored value too, perhaps to another spelling.
  const conflicts = edited.filter(
    (name) => !saving.get() && (kept.get().get(name)?.from ?? stored[name]) !== stored[name],
  );

  function put(name: Name, edit: Edit | undefined): void {
    const edits = new Map(kept.get());
    if (edit) edits.set(name, edit);
    else edits.delete(name);
    kept.set(edits);
  }

  function type(name: Name, text: string): void {
    const before = kept.get().get(name);
    const from = before?.text === stored[name] ? stored[name] : (before?.from ?? stored[name]);
    put(name, text === stored[name] && !saving.get() ? undefined : { text, from });
  }

  return {
    values,
    edited,
    set(change) {
      for (const [name, text] of Object.entries(change) as [Name, string][]) type(name, text);
    },
    bind: (name) => ({
      value: values[name],
      onValue: (text) => type(name, text),
      notice: conflicts.includes(name) ? (
        <Conflict
          theirs={stored[name]}
          keep={() => put(name, { text: values[name], from: stored[name] })}
          drop={() => put(name, undefined)}
        />
      ) : undefined,
    }),
    async save(write) {
      if (conflicts.length > 0) throw new Error("Nothing was saved. First choose between your text and theirs.");
      const sent = kept.get();
      saving.set(true);
      try {
        await write();
      } finally {
        saving.set(false);
      }
      const later = [...kept.get()].filter(([name, { text }]) => text !== sent.get(name)?.text);
      kept.set(new Map(later.map(([name, { text }]) => [name, { text }])));
      return later.length === 0;
    },
    discard: () => kept.set(new Map()),
  };
}

/** What was typed, trimmed. Throws if that is nothing, or more than the agent takes. */
export function checkedText(typed: string, maxLength: number): string {
  const text = typed.trim();
  if (!text) throw new Error("Write something first.");
  if (text.length > maxLength) throw new Error(`That is too long. Keep it to ${maxLength} characters.`);
  return text;
}
