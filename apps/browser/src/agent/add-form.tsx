import { messageOf } from "@didactyl/util";
import type { VNode } from "preact";
import { Field } from "../ui/field.tsx";
import { Notice } from "../ui/notice.tsx";
import { useKept } from "../ui/use-kept.ts";
import { useOnline } from "../ui/use-online.ts";
import { checkedText } from "./fields.tsx";
import { Form } from "./form.tsx";
import type { View } from "./view.ts";

interface AddFormProps {
  view: View;
  label: string;
  submit: string;
  maxLength: number;
  add(text: string): Promise<unknown>;
}

interface Adding {
  typed: string;
  saving: string[];
  failure?: string;
}

/** Adds to a list. The field is free for the next entry at once, and gets back one that could not be saved. */
export function AddForm({ view, label, submit, maxLength, add }: AddFormProps): VNode {
  const kept = useKept<Adding>(`${view.status.pubkey} adding ${label}`, { typed: "", saving: [] });
  const update = (change: (now: Adding) => Partial<Adding>): void => kept.set({ ...kept.get(), ...change(kept.get()) });
  const { typed, saving, failure } = kept.get();
  useOnline(() => update(() => ({ failure: undefined })));

  async function save(text: string): Promise<void> {
    update((now) => ({ typed: "", saving: [...now.saving, text], failure: undefined }));
    try {
      await add(text);
    } catch (error) {
      update((now) => ({ typed: `${text} ${now.typed}`.trim(), failure: messageOf(error) }));
    }
    update((now) => ({ saving: now.saving.toSpliced(now.saving.indexOf(text), 1) }));
  }

  return (
    <>
      <Form inline submit={submit} act={async () => void save(checkedText(kept.get().typed, maxLength))}>
        <Field
          required
          label={label}
          value={typed}
          onValue={(text) => update((now) => ({ typed: text, failure: text && now.failure }))}
        />
      </Form>
      {saving.length > 0 && (
        <p class="muted small clipped" role="status">
          Saving {saving.map((text) => `“${text}”`).join(", ")}…
        </p>
      )}
      {failure && <Notice kind="error">{failure}</Notice>}
    </>
  );
}
