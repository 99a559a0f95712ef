import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

const NEAR_END_PIXELS = 60;

/** The scrolling part of a `chat`. It follows what is added, unless the reader has scrolled up. */
export function Transcript({ children }: { children: ComponentChildren }): VNode {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const log = element.current;
    if (!log) return;
    let height = 0;
    const follow = (): void => {
      if (height - log.scrollTop - log.clientHeight < NEAR_END_PIXELS) log.scrollTop = log.scrollHeight;
      height = log.scrollHeight;
    };
    const observer = new MutationObserver(follow);
    observer.observe(log, { childList: true, subtree: true, characterData: true });
    follow();
    return () => observer.disconnect();
  }, []);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable by keyboard
    <div class="transcript" role="log" aria-label="Conversation" tabIndex={0} ref={element}>
      {children}
    </div>
  );
}
