import type { Preview, SkillDraft } from "@didactyl/agent";
import { SOUL } from "@didactyl/skills";
import { systemClock } from "@didactyl/util";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Button } from "../../ui/button.tsx";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { Notice } from "../../ui/notice.tsx";
import { useLoaded } from "../../ui/use-loaded.ts";
import type { View } from "../view.ts";
import { isSkillName, type SkillFields } from "./draft.ts";
import { parseTriggers } from "./trigger-fields.tsx";

/** A template's variables can query relays, so the preview waits for a pause in typing. */
const PAUSE_MS = 300;

function Prompt({ errors, warnings, system, context, user, tools }: Preview): VNode {
  return (
    <>
      {errors.length > 0 && <Notice kind="error">{errors.join(" ")}</Notice>}
      {warnings.length > 0 && <Notice kind="warn">{warnings.join(" ")}</Notice>}
      <h3 class="eyebrow">System</h3>
      <pre>{system}</pre>
      <h3 class="eyebrow">Context</h3>
      <pre>{context}</pre>
      <h3 class="eyebrow">User</h3>
      <pre>{user}</pre>
      <h3 class="eyebrow">Tools</h3>
      <p class="mono">{tools.map(({ name }) => name).join(", ") || "none"}</p>
    </>
  );
}

export function PromptPreview({ view, values, draft }: { view: View; values: SkillFields; draft: SkillDraft }): VNode {
  const [message, setMessage] = useState("Hello");
  const [asked, setAsked] = useState<{ message: string; draft: SkillDraft; of: string }>();
  const d = isSkillName(values.d) ? values.d : "draft";
  const hasRun = d === SOUL || values.description.trim() !== "" || parseTriggers(values.triggers).length > 0;
  const isReady = hasRun && values.content.trim() !== "";
  const of = JSON.stringify([message, values]);
  const ask = (): void => setAsked(isReady ? { message, draft: { ...draft, d }, of } : undefined);
  // Over Nostr each call is a write to a relay, and relays limit those.
  const isOnRequest = view.session.remote?.by === "nostr";
  useEffect(() => (isOnRequest ? undefined : systemClock.after(PAUSE_MS, ask)), [of]);
  const { value, error, isLoading } = useLoaded(
    async () => asked && view.agent.preview(asked.message, asked.draft),
    [asked],
  );
  const preview = isReady && !error && (!isOnRequest || (asked?.of === of && !isLoading)) && value;
  return (
    <Card title="What the model will see">
      <Field label="Sample input" value={message} onValue={setMessage} />
      {isOnRequest && (
        <div>
          <Button disabled={!isReady || isLoading} onClick={ask}>
            Show the prompt{asked && isLoading && "…"}
          </Button>
        </div>
      )}
      {error && asked?.of === of && <Notice kind="warn">{error}</Notice>}
      {!hasRun && (
        <Notice kind="warn">
          With no trigger, the model sees this skill only where another includes it as {`{{${d}}}`}.
        </Notice>
      )}
      {preview ? <Prompt {...preview} /> : hasRun && <p class="muted">The assembled prompt appears here.</p>}
    </Card>
  );
}
