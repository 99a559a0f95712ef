import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./button.tsx";

/** `what` completes the button's name for a screen reader, as in "Copy the agent's npub". */
export function CopyButton({ text, what }: { text: string; what: string }): VNode {
  const [said, setSaid] = useState<string>();
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setSaid("Copied");
    } catch {
      setSaid("Could not copy");
    }
    setTimeout(() => setSaid(undefined), 2000);
  }
  return (
    <Button kind="quiet" aria-live="polite" onClick={copy}>
      {said ?? "Copy"}
      <span class="unseen"> {what}</span>
    </Button>
  );
}
