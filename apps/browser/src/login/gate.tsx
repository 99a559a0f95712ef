import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { Frame } from "../ui/frame.tsx";
import "./login.css";

/** A screen on the way in. Its first field, or else its title, takes the focus, since what had it is gone. */
export function Gate({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  // Not a frame later, when someone may already be typing into another field.
  useLayoutEffect(() => {
    const field = heading.current?.parentElement?.querySelector<HTMLElement>("[data-first] input");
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

export function Form({ onSubmit, children }: { onSubmit(): unknown; children: ComponentChildren }): VNode {
  function submit(event: Event): void {
    event.preventDefault();
    onSubmit();
  }
  return (
    <form class="stack" onSubmit={submit}>
      {children}
    </form>
  );
}

export function Submit({ busy, children }: { busy: boolean; children: string }): VNode {
  return (
    <Button kind="primary" type="submit" aria-disabled={busy}>
      {busy ? "One moment…" : children}
    </Button>
  );
}
