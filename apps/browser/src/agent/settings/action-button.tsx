import type { VNode } from "preact";
import { Button } from "../../ui/button.tsx";
import { useAction } from "../../ui/use-action.tsx";

/** A button that runs `act` and shows the outcome. Put it in an element of class `row`. */
export function ActionButton({ label, act }: { label: string; act(): Promise<unknown> }): VNode {
  const { busy, report, run } = useAction();
  return (
    <>
      <Button aria-disabled={busy} onClick={() => run(act)}>
        {label}
        {busy && "…"}
      </Button>
      {report}
    </>
  );
}
