import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const NEAR_END_PIXELS = 60;
/** The event by which a message box tells the transcript beside it that the reader has sent something. */
export const SENT = "message-sent";

/** The scrolling part of a `chat`. It follows what is added, unless the reader has scrolled up and sent nothing since. */
export function Transcript({ children }: { children: ComponentChildren }): VNode {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const log = element.current;
    if (!log) return;
    let end = 0;
    const follow = (): void => {
      if (end - log.scrollTop < NEAR_END_PIXELS) log.scrollTop = log.scrollHeight;
      end = log.scrollHeight - log.clientHeight;
    };
    const observer = new MutationObserver(follow);
    observer.observe(log, { childList: true, subtree: true, characterData: true });
    // It also fires when the log comes back into view.
    const resized = new ResizeObserver(follow);
    resized.observe(log);
    const showEnd = (): void => {
      end = 0;
      follow();
    };
    const chat = log.parentElement;
    chat?.addEventListener(SENT, showEnd);
    return () => {
      chat?.removeEventListener(SENT, showEnd);
      observer.disconnect();
      resized.disconnect();
    };
  }, []);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable by keyboard
    <div class="transcript" role="log" aria-label="Conversation" tabIndex={0} ref={element}>
      {children}
    </div>
  );
}
