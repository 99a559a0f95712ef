import type { ComponentChildren, VNode } from "preact";
import { Time } from "./time.tsx";

interface BubbleProps {
  author: string;
  /** Whether the reader wrote it. */
  own?: boolean;
  /** Milliseconds since 1970. */
  at?: number;
  children: ComponentChildren;
}

export function Bubble({ author, own, at, children }: BubbleProps): VNode {
  return (
    <article class={own ? "bubble own" : "bubble"}>
      <header>
        <b>{author}</b>
        {at !== undefined && <Time at={at} />}
      </header>
      <div class={own ? "stack plain" : "stack"}>{children}</div>
    </article>
  );
}
