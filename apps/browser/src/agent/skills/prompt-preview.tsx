import type { SkillDraft } from "@didactyl/agent";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { Notice } from "../../ui/notice.tsx";
import { useLoaded } from "../../ui/use-loaded.ts";
import type { View } from "../view.ts";

/** A template's variables can query relays, so the preview waits for a pause in typing. */
const PAUSE_MS = 300;

export function PromptPreview({ agent, draft }: { agent: View["agent"]; draft: SkillDraft }): VNode {
  const [message, setMessage] = useState("Hello");
  const [settled, setSettled] = useState({ message, draft });
  useEffect(() => {
    const timer = setTimeout(() => setSettled({ message, draft }), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [message, JSON.stringify(draft)]);
  const { value: preview, error } = useLoaded(
    async () => (settled.draft.content?.trim() ? agent.preview(settled.message, settled.draft) : undefined),
    [settled],
  );
  return (
    <Card title="What the model will see">
      <Field label="Sample input" value={message} onValue={setMessage} />
      {error && <Notice kind="warn">{error}</Notice>}
      {preview ? (
        <>
          {preview.errors.length > 0 && <Notice kind="error">{preview.errors.join(" ")}</Notice>}
          {preview.warnings.length > 0 && <Notice kind="warn">{preview.warnings.join(" ")}</Notice>}
          <h3 class="eyebrow">System</h3>
          <pre>{preview.system}</pre>
          <h3 class="eyebrow">Context</h3>
          <pre>{preview.context}</pre>
          <h3 class="eyebrow">User</h3>
          <pre>{preview.user}</pre>
          <h3 class="eyebrow">Tools</h3>
          <p class="mono">{preview.tools.map(({ name }) => name).join(", ") || "none"}</p>
        </>
      ) : (
        <p class="muted">The assembled prompt appears here as you write.</p>
      )}
    </Card>
  );
}
