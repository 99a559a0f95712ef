import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { Frame } from "../ui/frame.tsx";
import type { Action } from "../ui/use-action.tsx";
import "./login.css";

/** The frame of every screen before sign-in is done. It focuses the field marked `data-first`, or else its title. */
export function LoginScreen({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  // A layout effect, because one frame later the user may already be typing in another field.
  useLayoutEffect(() => {
    const field = heading.current?.parentElement?.querySelector<HTMLElement>("[data-first]");
    (field ?? heading.current)?.focus();
  }, [title]);
  return (
    <Frame>
      <div class="gate page narrow">
        <h1 ref={heading} tabIndex={-1}>
          {title}
        </h1>
        {children}
      </div>
    </Frame>
  );
}

interface FormProps {
  /** The caller owns it, so that its state outlasts the form and other buttons can report through it. */
  action: Action;
  act(): Promise<unknown>;
  /** The label of the submit button. */
  submit: string;
  /** Further buttons, after the submit button. */
  buttons?: ComponentChildren;
  children: ComponentChildren;
}

/** A form that runs `act` when it is submitted, and shows the outcome above its buttons. */
export function Form({ action: { busy, report, run }, act, submit, buttons, children }: FormProps): VNode {
  function onSubmit(event: Event): void {
    event.preventDefault();
    run(act);
  }
  return (
    <form class="stack" onSubmit={onSubmit}>
      {children}
      {report}
      <div class="row">
        <Button kind="primary" type="submit" aria-disabled={busy}>
          {busy ? "One moment…" : submit}
        </Button>
        {buttons}
      </div>
    </form>
  );
}
