import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { useAction } from "../ui/use-action.tsx";

export interface Fields<Name extends string> {
  values: Record<Name, string>;
  set(change: Partial<Record<Name, string>>): void;
  /** The props that tie a `Field` to a value. */
  bind(name: Name): { value: string; onValue(value: string): void };
}

/** A field shows its stored value, which may change, until it is edited. */
export function useFields<Name extends string>(stored: Record<Name, string>): Fields<Name> {
  const [edits, setEdits] = useState({});
  const values = { ...stored, ...edits };
  const set = (change: object): void => setEdits((before) => ({ ...before, ...change }));
  return { values, set, bind: (name) => ({ value: values[name], onValue: (value) => set({ [name]: value }) }) };
}

interface FormProps {
  submit: string;
  /** What it throws, or a string that it gives, is shown. */
  act(): Promise<unknown>;
  /** One field, with the button beside it. */
  inline?: boolean;
  buttons?: ComponentChildren;
  children?: ComponentChildren;
}

export function Form({ submit, act, inline, buttons, children }: FormProps): VNode {
  const { busy, report, run } = useAction();
  function onSubmit(event: Event): void {
    event.preventDefault();
    run(act);
  }
  return (
    <form class={inline ? "stack inline" : "stack"} onSubmit={onSubmit}>
      {children}
      <div class="row">
        <Button kind={inline ? undefined : "primary"} type="submit" aria-disabled={busy}>
          {submit}
          {busy && "…"}
        </Button>
        {buttons}
      </div>
      {report}
    </form>
  );
}
