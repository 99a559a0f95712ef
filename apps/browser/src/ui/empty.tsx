import type { ComponentChildren, VNode } from "preact";
import { Logo } from "./logo.tsx";

/** Stands in for a list that has nothing in it yet, and says how to begin. */
export function Empty({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <Logo />
      <h2>{title}</h2>
      <div class="muted stack">{children}</div>
    </div>
  );
}
