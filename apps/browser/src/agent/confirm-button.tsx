import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { GuardedButton } from "../ui/guarded-button.tsx";
import { useAction } from "../ui/use-action.tsx";

interface ConfirmButtonProps {
  label: string;
  /** Completes the button's name for a screen reader. */
  what?: string;
  quiet?: boolean;
  act(): Promise<unknown>;
}

/** For what cannot be undone: it acts on a second press, which a double click does not give. */
export function ConfirmButton({ label, what, quiet, act }: ConfirmButtonProps): VNode {
  const [armed, setArmed] = useState(false);
  const { busy, report, run } = useAction();
  function press(): void {
    setArmed(!armed);
    if (armed) void run(act);
  }
  return (
    <>
      <GuardedButton
        kind={quiet && !armed ? "quiet" : "danger"}
        onBlur={() => setArmed(false)}
        subject={armed ? label : undefined}
        busy={busy}
        onPress={press}
      >
        {armed ? `Really ${label.toLowerCase()}?` : label}
        {what && <span class="unseen"> {what.slice(0, 60)}</span>}
      </GuardedButton>
      {report}
    </>
  );
}
