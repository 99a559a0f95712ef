import type { VNode } from "preact";

/** A moment in milliseconds since 1970, in the reader's time zone. The day is left out if it is today. */
export function Time({ at }: { at: number }): VNode {
  const date = new Date(at);
  const now = new Date();
  const day = date.toDateString() === now.toDateString() ? {} : ({ day: "numeric", month: "short" } as const);
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  return (
    <time dateTime={date.toJSON()}>
      {date.toLocaleString(undefined, { ...day, year, hour: "numeric", minute: "2-digit" })}
    </time>
  );
}
