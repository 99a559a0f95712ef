import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { useAction } from "../ui/use-action.tsx";

interface ConfirmButtonProps {
  label: string;
  /** Completes the button's name for a screen reader. */
  what?: string;
  quiet?: boolean;
  act(): Promise<unknown>;
}

/** For what cannot be undone: it acts on the second press. */
export function ConfirmButton({ label, what, quiet, act }: ConfirmButtonProps): VNode {
  const [armed, setArmed] = useState(false);
  const { report, run } = useAction();
  return (
    <>
      <Button
        kind={quiet && !armed ? "quiet" : "danger"}
        onBlur={() => setArmed(false)}
        onClick={() => (armed ? run(act) : setArmed(true))}
      >
        {armed ? `Really ${label.toLowerCase()}?` : label}
        {what && <span class="unseen"> {what.slice(0, 60)}</span>}
      </Button>
      {report}
    </>
  );
}
