import { messageOf } from "@didactyl/util";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "./button.tsx";
import { Notice } from "./notice.tsx";

interface MessageBoxProps {
  /** If it rejects, the reason is shown and the text is put back. */
  onSend(text: string): unknown;
  placeholder?: string;
  disabled?: boolean;
  /** Further buttons, before Send. */
  children?: ComponentChildren;
}

/** Enter sends, and Shift+Enter starts a new line. */
export function MessageBox({ onSend, placeholder, disabled, children }: MessageBoxProps): VNode {
  const [text, setText] = useState("");
  const [failure, setFailure] = useState<string>();

  async function send(event: Event): Promise<void> {
    event.preventDefault();
    if (!text.trim()) return;
    setText("");
    setFailure(undefined);
    try {
      await onSend(text.trim());
    } catch (error) {
      setText((since) => (since ? `${text}\n${since}` : text));
      setFailure(messageOf(error));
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
          onInput={(event) => setText(event.currentTarget.value)}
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
