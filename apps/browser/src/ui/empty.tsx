import type { ComponentChildren, VNode } from "preact";
import { Mark } from "./mark.tsx";

/** Stands in for a list that has nothing in it yet, and says how to begin. */
export function Empty({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <Mark />
      <h2>{title}</h2>
      <div class="muted stack">{children}</div>
    </div>
  );
}
