import { messageOf } from "@didactyl/util";
import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";
import { Button } from "./button.tsx";
import { useDraft } from "./drafts.ts";
import { Notice } from "./notice.tsx";
import { SENT } from "./transcript.tsx";

interface MessageBoxProps {
  /** If it rejects, the reason is shown and the text is put back. */
  onSend(text: string): unknown;
  /** Names whom it writes to. A box with the same key, later in the life of this page, has the same draft. */
  draftKey?: string;
  placeholder?: string;
  disabled?: boolean;
  /** Further buttons, before Send. */
  children?: ComponentChildren;
}

/** Enter sends, and Shift+Enter starts a new line. */
export function MessageBox({ onSend, draftKey, placeholder, disabled, children }: MessageBoxProps): VNode {
  const ownKey = useId();
  const [{ text, failure }, editDraft] = useDraft(draftKey ?? ownKey);

  async function send(event: Event): Promise<void> {
    event.preventDefault();
    if (!text.trim()) return;
    editDraft(() => ({ text: "" }));
    event.target?.dispatchEvent(new Event(SENT, { bubbles: true }));
    try {
      await onSend(text.trim());
    } catch (error) {
      editDraft(({ text: since }) => ({ text: since ? `${text}\n${since}` : text, failure: messageOf(error) }));
    }
  }

  return (
    <form class="composer stack" onSubmit={send}>
      {failure && <Notice kind="error">{failure}</Notice>}
      <div class="message-box">
        <textarea
          aria-label="Message"
          rows={1}
          value={text}
          placeholder={placeholder}
          disabled={disabled}
          onInput={({ currentTarget: { value } }) =>
            editDraft(() => ({ text: value, failure: value ? failure : undefined }))
          }
          onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && send(event)}
        />
        {children}
        <Button kind="primary" type="submit" disabled={disabled}>
          Send
        </Button>
      </div>
    </form>
  );
}
