import type { ComponentChildren, VNode } from "preact";

export function Card({ title, children }: { title?: string; children: ComponentChildren }): VNode {
  return (
    <section class="card stack" aria-label={title}>
      {title && <h2>{title}</h2>}
      {children}
    </section>
  );
}
