import { createListeners } from "@didactyl/util";
import { useLayoutEffect, useState } from "preact/hooks";

/** What a message box holds. */
export interface Draft {
  text: string;
  /** Why the last message was put back. */
  failure?: string;
}

const EMPTY: Draft = { text: "" };
/** In memory only, since a draft is private. */
const drafts = new Map<string, Draft>();
const changed = createListeners();

/** The draft under `key`, and a way to edit it that also works once the component is gone. */
export function useDraft(key: string): [Draft, (edit: (draft: Draft) => Draft) => void] {
  const [, redraw] = useState({});
  useLayoutEffect(() => changed.add(() => redraw({})), []);
  const read = (): Draft => drafts.get(key) ?? EMPTY;
  return [
    read(),
    (edit) => {
      drafts.set(key, edit(read()));
      changed.emit();
    },
  ];
}
