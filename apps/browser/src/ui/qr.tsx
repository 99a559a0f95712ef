import type { VNode } from "preact";
import { Notice } from "./notice.tsx";
import { useLoaded } from "./use-loaded.ts";

/** The encoder loads on first use. */
export function Qr({ text, label }: { text: string; label: string }): VNode | null {
  const { value: code, error } = useLoaded(async () => (await import("uqr")).encode(text, { border: 3 }), [text]);
  if (!code) return error ? <Notice kind="error">{error}</Notice> : null;
  const squares = code.data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : "")));
  return (
    <svg class="qr" role="img" aria-label={label} viewBox={`0 0 ${code.size} ${code.size}`}>
      <path d={squares.join("")} shape-rendering="crispEdges" />
    </svg>
  );
}
