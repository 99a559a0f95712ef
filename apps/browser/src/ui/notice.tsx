import type { ComponentChildren, VNode } from "preact";

export function Notice({ kind, children }: { kind?: "warn" | "error"; children: ComponentChildren }): VNode {
  return (
    <div class={`notice ${kind ?? ""}`} role={kind === "error" ? "alert" : "status"}>
      {children}
    </div>
  );
}
