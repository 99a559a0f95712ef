import type { ComponentChildren, VNode } from "preact";
import { Button } from "../ui/button.tsx";
import { useAction } from "../ui/use-action.tsx";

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
