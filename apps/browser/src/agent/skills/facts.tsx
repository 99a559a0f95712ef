import type { SkillState } from "@didactyl/agent";
import type { VNode } from "preact";

/** When a skill runs, and what it may do then. */
export function SkillFacts({
  triggers,
  tools,
  llm,
  offered,
}: Pick<SkillState, "triggers" | "tools" | "llm" | "offered">): VNode {
  const otherwise = offered
    ? "a task that fits its description, or a message that begins with its name and a colon"
    : "no trigger";
  return (
    <dl class="facts">
      <dt>Runs on</dt>
      <dd>{triggers.map(({ trigger, filter }) => `${trigger} ${filter}`.trim()).join("; ") || otherwise}</dd>
      <dt>Tools</dt>
      <dd>{tools?.join(", ") || "none listed"}</dd>
      {llm?.length ? (
        <>
          <dt>Models</dt>
          <dd>{llm.join(", ")}</dd>
        </>
      ) : null}
    </dl>
  );
}
