import type { SkillState } from "@didactyl/agent";
import { SOUL } from "@didactyl/skills";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Button } from "../../ui/button.tsx";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { Notice } from "../../ui/notice.tsx";
import { ConfirmButton } from "../confirm-button.tsx";
import { useFields } from "../fields.tsx";
import { Form } from "../form.tsx";
import { Page } from "../page.tsx";
import { callTool } from "../requests.ts";
import type { View } from "../view.ts";
import { checkFields, draftOf, fieldsOf } from "./draft.ts";
import { PromptPreview } from "./prompt-preview.tsx";
import { parseTriggers, TriggerFields } from "./trigger-fields.tsx";

const VISIBILITIES = { private: "Private: encrypted", public: "Public: anyone can read and adopt it" };
const REPORTS = { "": "Schedules only", admin: "Always", none: "Never" };

/** What the editor is open on. Both are undefined for a new skill. */
export interface Editing {
  d?: string;
  /** The skill when it was opened, in case it is deleted elsewhere. */
  opened?: SkillState;
}

interface EditorProps extends Editing {
  view: View;
  /** Goes on with another skill, or closes the editor. */
  onEditing(next?: Editing): void;
}

/** Has the browser ask before a reload, or Back to another site, takes the draft. */
function useLeaveWarning(isOn: boolean): void {
  useEffect(() => {
    const warn = (event: Event): void => event.preventDefault();
    if (isOn) addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [isOn]);
}

export function Editor({ view, d, opened, onEditing }: EditorProps): VNode {
  const { agent, status } = view;
  const own = agent.skills().filter(({ author }) => author === status.pubkey);
  const skill = own.find((each) => each.d === d);
  const fields = useFields(view, "skill", fieldsOf(skill ?? opened));
  const { bind, edited } = fields;
  const values = { ...fields.values, d: d ?? fields.values.d.trim() };
  // Untouched fields are left out, so that they stay as stored. An empty field cannot tell an empty tool list from
  // none.
  const draft = draftOf(values, skill && edited);
  const mayWatch = values.watch || parseTriggers(values.triggers).some(({ trigger }) => trigger === "cron");
  useLeaveWarning(edited.length > 0);

  function close(): void {
    fields.discard();
    onEditing();
  }

  async function save(): Promise<void> {
    checkFields(values, agent.settings());
    if (!skill && own.some((each) => each.d === values.d))
      throw new Error(`There is a skill called ${values.d} already. Edit that one, or choose another name.`);
    const isAllSaved = await fields.save(() => callTool(agent, skill ? "skill_edit" : "skill_create", draft));
    onEditing(isAllSaved ? undefined : { d: values.d });
  }

  const buttons = (
    <>
      <Button onClick={close}>Cancel</Button>
      <span class="grow" />
      {skill && d !== SOUL && (
        <ConfirmButton
          label="Delete"
          act={() => callTool(agent, "skill_remove", { skill: skill.address, delete: true }).then(close)}
        />
      )}
    </>
  );
  return (
    <Page wide title={d ? `Edit ${d}` : "New skill"} lead="The skill named soul is the agent’s personality.">
      {opened && !skill && <Notice kind="warn">This skill has been deleted. Saving creates it again.</Notice>}
      <div class="columns wide">
        <Card>
          <Form submit="Save skill" act={save} buttons={buttons}>
            <Field
              label="Name"
              required
              readOnly={Boolean(d)}
              placeholder="morning-digest"
              {...(d ? { value: d, onValue() {} } : bind("d"))}
            />
            <Field
              label="Description"
              hint="With no trigger, the agent loads the skill when a task fits this."
              {...bind("description")}
            />
            <Field
              label="Instructions"
              required
              rows={8}
              hint="Markdown. {{message}} stands for the input."
              {...bind("content")}
            />
            {values.d !== SOUL && <TriggerFields {...bind("triggers")} />}
            {(mayWatch || edited.includes("watch")) && (
              <Field
                label="Page to watch"
                hint="With a web address here, the schedule runs the skill only if that page has changed."
                {...bind("watch")}
              />
            )}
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
        <PromptPreview view={view} values={values} draft={draft} />
      </div>
    </Page>
  );
}
