import type { SkillState } from "@didactyl/agent";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../../ui/button.tsx";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { ConfirmButton } from "../confirm-button.tsx";
import { Form, useFields } from "../form.tsx";
import { Page } from "../page.tsx";
import { callTool } from "../requests.ts";
import type { View } from "../view.ts";
import { PromptPreview } from "./prompt-preview.tsx";
import { TriggerFields } from "./trigger-fields.tsx";

const VISIBILITIES = { private: "Private: encrypted", public: "Public: anyone can read and adopt it" };
const REPORTS = { "": "Schedules only", admin: "Always", none: "Never" };

export function Editor({ view, skill, onClose }: { view: View; skill?: SkillState; onClose(): void }): VNode {
  const { agent, status } = view;
  const [triggers, setTriggers] = useState(skill?.triggers ?? []);
  const first = {
    d: skill?.d ?? "",
    description: skill?.description ?? "",
    content: skill?.content ?? "",
    tools: skill?.tools?.join(", ") ?? "",
    llm: skill?.llm?.join(", ") ?? "",
    notify: skill?.notify ?? "",
    visibility: skill?.private === false ? "public" : "private",
  };
  const { values, bind } = useFields(first);
  const { d, content, visibility, ...optional } = values;
  // Untouched fields are left out, so that they stay as stored. An empty field cannot tell an empty tool list from
  // none.
  const touched = Object.entries(optional).filter(([name, value]) => value !== first[name as keyof typeof first]);
  const draft = {
    ...Object.fromEntries(touched),
    ...(triggers !== skill?.triggers && { triggers }),
    d: d.trim() || "draft",
    content,
    private: visibility === "private",
  };

  async function save(): Promise<void> {
    if (!d.trim()) throw new Error("Give the skill a name.");
    if (!skill && agent.skills().some((each) => each.d === draft.d && each.author === status.pubkey))
      throw new Error(`There is a skill called ${draft.d} already. Edit that one, or choose another name.`);
    await callTool(agent, skill ? "skill_edit" : "skill_create", draft);
    onClose();
  }

  const buttons = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <span class="grow" />
      {skill && skill.d !== "soul" && (
        <ConfirmButton
          label="Delete"
          act={() => callTool(agent, "skill_remove", { skill: skill.address, delete: true }).then(onClose)}
        />
      )}
    </>
  );
  return (
    <Page wide title={skill ? `Edit ${skill.d}` : "New skill"} lead="The skill named soul is the agent’s personality.">
      <div class="columns wide">
        <Card>
          <Form submit="Save skill" act={save} buttons={buttons}>
            <Field label="Name" required readOnly={Boolean(skill)} placeholder="morning-digest" {...bind("d")} />
            <Field label="Description" {...bind("description")} />
            <Field
              label="Instructions"
              required
              rows={8}
              hint="Markdown. {{message}} stands for the input."
              {...bind("content")}
            />
            <TriggerFields triggers={triggers} onChange={setTriggers} />
            <Field
              label="Tools"
              hint="All that an unattended run may call, such as nostr_query, nostr_post."
              {...bind("tools")}
            />
            <div class="columns">
              <Field label="Model" placeholder={status.model} {...bind("llm")} />
              <Field label="Send the admin its result" options={REPORTS} {...bind("notify")} />
            </div>
            <Field label="Visibility" options={VISIBILITIES} {...bind("visibility")} />
          </Form>
        </Card>
        <PromptPreview agent={agent} draft={draft} />
      </div>
    </Page>
  );
}
