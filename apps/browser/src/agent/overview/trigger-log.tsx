import type { Firing } from "@didactyl/agent";
import type { VNode } from "preact";
import { Time } from "../../ui/time.tsx";

const FIRINGS_SHOWN = 5;

function Firings({ firings }: { firings: Firing[] }): VNode {
  return (
    <ul class="list">
      {firings.map(({ id, at, skill, trigger, late, status, detail, count = 1 }) => (
        <li key={id}>
          <p class="row">
            <b class="grow">{skill}</b>
            <span class={status === "answered" ? "badge" : "badge warn"}>{status}</span>
          </p>
          <p class="muted small">
            <Time at={at} /> ·{" "}
            {[trigger, late && "late", count > 1 && `${count} times`, detail].filter(Boolean).join(" · ")}
          </p>
        </li>
      ))}
    </ul>
  );
}

/** `firings` are newest first. */
export function TriggerLog({ firings }: { firings: Firing[] }): VNode {
  return (
    <>
      <Firings firings={firings.slice(0, FIRINGS_SHOWN)} />
      {firings.length > FIRINGS_SHOWN && (
        <details>
          <summary>{firings.length - FIRINGS_SHOWN} earlier</summary>
          <Firings firings={firings.slice(FIRINGS_SHOWN)} />
        </details>
      )}
    </>
  );
}
