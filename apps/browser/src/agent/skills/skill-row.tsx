import type { SkillState } from "@didactyl/agent";
import { skillsInUse } from "@didactyl/skills";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../../ui/button.tsx";
import { useAction } from "../../ui/use-action.tsx";
import { callTool, runCommand } from "../requests.ts";
import type { View } from "../view.ts";

interface SkillRowProps {
  view: View;
  skill: SkillState;
  /** Goes below the name. */
  children?: ComponentChildren;
}

/** A skill with its adopt switch, and what is wrong with it. */
export function SkillRow({ view: { agent, status, readOnly }, skill, children }: SkillRowProps): VNode {
  const { address, d, adopted, paused, problems } = skill;
  const { busy, report, run } = useAction();
  const [asks, setAsks] = useState(false);
  const isOwn = skill.author === status.pubkey;
  // Someone else's skill and a one-time skill leave the list when switched off, so the switch asks first.
  const isFinal = !isOwn || skill.triggers.some(({ trigger }) => trigger === "at");
  const isIdle =
    adopted &&
    skill.triggers.length === 0 &&
    !skill.offered &&
    !skillsInUse(agent.skills().filter((each) => each.adopted)).some((each) => each.address === address);
  const toggle = (): Promise<void> =>
    run(() => callTool(agent, adopted ? "skill_remove" : "skill_adopt", { skill: address }));
  return (
    <li class="skill">
      <div class="row">
        <b class="grow">{d}</b>
        {paused && (
          <Button kind="quiet" aria-disabled={busy} onClick={() => run(() => runCommand(agent, `/skills resume ${d}`))}>
            Paused. Resume
          </Button>
        )}
        {isOwn && d === "soul" ? (
          <span class="badge">always on</span>
        ) : (
          <button
            type="button"
            class="switch"
            role="switch"
            aria-label={`Adopt ${d}`}
            aria-checked={adopted}
            aria-busy={busy}
            disabled={readOnly}
            onClick={() => (adopted && isFinal ? setAsks(!asks) : toggle())}
          />
        )}
      </div>
      {asks && (
        <p class="row small">
          <span class="grow">Switching it off removes it from this list.</span>
          <Button kind="danger" aria-disabled={busy} onClick={toggle}>
            Remove
          </Button>
        </p>
      )}
      {skill.watch && <p class="small">Runs only when this page has changed: {skill.watch}</p>}
      {isIdle && <p class="problem small">Never used: it has no trigger, and no skill in force includes it.</p>}
      {problems.length > 0 && <p class="problem small">{problems.join(" ")}</p>}
      {children}
      {report}
    </li>
  );
}
