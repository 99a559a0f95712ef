import type { VNode } from "preact";
import { Button } from "../../ui/button.tsx";
import { Card } from "../../ui/card.tsx";
import { Empty } from "../../ui/empty.tsx";
import { Time } from "../../ui/time.tsx";
import { useKept } from "../../ui/use-kept.ts";
import { Page } from "../page.tsx";
import type { View } from "../view.ts";
import { Author, useNames } from "./author.tsx";
import { type Editing, Editor } from "./editor.tsx";
import { SkillFacts } from "./facts.tsx";
import { SkillFiles } from "./files.tsx";
import { Search } from "./search.tsx";
import { SkillRow } from "./skill-row.tsx";
import { Starters } from "./starters.tsx";

export function SkillsView(view: View): VNode {
  const kept = useKept<Editing | undefined>(`${view.status.pubkey} editing`, undefined);
  const skills = view.agent.skills();
  const names = useNames(
    view,
    skills.map(({ author }) => author),
  );
  const editing = kept.get();
  if (editing) return <Editor view={view} {...editing} onEditing={kept.set} />;
  const { readOnly } = view;
  const create = (
    <Button kind="primary" disabled={readOnly} onClick={() => kept.set({})}>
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
                <SkillFiles agent={view.agent} skill={skill} />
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
                    <Button
                      kind="quiet"
                      aria-label={`Edit ${skill.d}`}
                      onClick={() => kept.set({ d: skill.d, opened: skill })}
                    >
                      Edit
                    </Button>
                  </p>
                ) : (
                  <details class="small">
                    <summary>
                      <Author view={view} pubkey={skill.author} names={names} />. Read its text
                    </summary>
                    <pre>{skill.content}</pre>
                  </details>
                )}
              </SkillRow>
            ))}
          </ul>
        )}
      </Card>
      {!readOnly && <Starters {...view} />}
      {!readOnly && <Search {...view} />}
    </Page>
  );
}
