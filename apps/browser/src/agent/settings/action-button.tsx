import type { VNode } from "preact";
import { Button } from "../../ui/button.tsx";
import { useAction } from "../../ui/use-action.tsx";

/** A button for a `row`, with what came of it below. */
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
