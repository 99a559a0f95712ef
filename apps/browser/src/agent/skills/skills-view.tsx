import type { SkillState } from "@didactyl/agent";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../../ui/button.tsx";
import { Card } from "../../ui/card.tsx";
import { Empty } from "../../ui/empty.tsx";
import { Time } from "../../ui/time.tsx";
import { Page } from "../page.tsx";
import type { View } from "../view.ts";
import { Editor } from "./editor.tsx";
import { SkillFacts } from "./facts.tsx";
import { Search } from "./search.tsx";
import { SkillRow } from "./skill-row.tsx";

export function SkillsView(view: View): VNode {
  const [editing, setEditing] = useState<{ skill?: SkillState }>();
  if (editing) return <Editor view={view} skill={editing.skill} onClose={() => setEditing(undefined)} />;
  const skills = view.agent.skills();
  const { readOnly } = view;
  const create = (
    <Button kind="primary" disabled={readOnly} onClick={() => setEditing({})}>
      New skill
    </Button>
  );
  return (
    <Page title="Skills" lead="Standing instructions, and routines that run on a trigger." action={create}>
      <Card>
        {skills.length === 0 ? (
          <Empty title="No skills yet">Write one, find one below, or ask the agent to learn something.</Empty>
        ) : (
          <ul class="list ruled">
            {skills.map((skill) => (
              <SkillRow key={skill.address} view={view} skill={skill}>
                {skill.description && <p>{skill.description}</p>}
                <SkillFacts {...skill} />
                {skill.author === view.status.pubkey && !readOnly ? (
                  <p class="row muted small">
                    <span class="badge">{skill.private ? "private" : "public"}</span>
                    <span class="grow">
                      {skill.nextFiring && (
                        <>
                          Next: <Time at={skill.nextFiring} />
                        </>
                      )}
                    </span>
                    <Button kind="quiet" aria-label={`Edit ${skill.d}`} onClick={() => setEditing({ skill })}>
                      Edit
                    </Button>
                  </p>
                ) : (
                  <details class="small">
                    <summary>{readOnly ? "Read its text" : "By someone else. Read its text"}</summary>
                    <pre>{skill.content}</pre>
                  </details>
                )}
              </SkillRow>
            ))}
          </ul>
        )}
      </Card>
      {!readOnly && <Search {...view} />}
    </Page>
  );
}
