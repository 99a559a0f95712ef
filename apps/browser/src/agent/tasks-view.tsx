import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Field } from "../ui/field.tsx";
import { useAction } from "../ui/use-action.tsx";
import { AddForm } from "./add-form.tsx";
import { ConfirmButton } from "./confirm-button.tsx";
import { checkedText, useFields } from "./fields.tsx";
import { Form } from "./form.tsx";
import { type Entry, Provenance, useListing } from "./listing.tsx";
import { Page } from "./page.tsx";
import type { View } from "./view.ts";

const MAX_TASK_LENGTH = 1000;

function Task({ view, task, manage }: { view: View; task: Entry; manage(input: object): Promise<void> }): VNode {
  const { id, text, done } = task;
  const fields = useFields(view, `task ${id}`, { text });
  const [isOpen, setOpen] = useState(fields.edited.length > 0);
  const { busy, report, run } = useAction();
  function close(): void {
    fields.discard();
    setOpen(false);
  }
  async function save(): Promise<void> {
    const wording = checkedText(fields.values.text, MAX_TASK_LENGTH);
    if (await fields.save(() => manage({ action: "update", id, text: wording }))) close();
  }
  if (isOpen) {
    return (
      <li>
        <Form submit="Save" buttons={<Button onClick={close}>Cancel</Button>} act={save}>
          <Field label="Task" required {...fields.bind("text")} />
        </Form>
      </li>
    );
  }
  function toggle(event: Event): void {
    // The box shows what is stored, so it changes once the write has succeeded.
    event.preventDefault();
    run(() => manage({ action: "update", id, done: !done }));
  }
  return (
    <li class="row entry">
      <label class="tick">
        <input type="checkbox" aria-label={text} aria-busy={busy} checked={done} onClick={toggle} />
      </label>
      <div class="grow">
        <p class={done ? "plain muted done" : "plain"}>{text}</p>
        <Provenance entry={task} />
      </div>
      <Button kind="quiet" aria-label={`Edit ${text}`} onClick={() => setOpen(true)}>
        Edit
      </Button>
      <ConfirmButton quiet label="Remove" what={text} act={() => manage({ action: "remove", id })} />
      {report}
    </li>
  );
}

export function TasksView(view: View): VNode {
  const { entries, footer, change } = useListing(view, "task_list");
  const manage = (input: object): Promise<void> => change("task_manage", input);
  return (
    <Page title="Tasks" lead="A list that you and the agent share. For something at a set time, ask for a reminder.">
      <Card>
        <AddForm
          view={view}
          label="New task"
          submit="Add"
          maxLength={MAX_TASK_LENGTH}
          add={(text) => manage({ action: "add", text })}
        />
      </Card>
      <Card>
        {entries?.length === 0 && <Empty title="Nothing to do">Add a task above, or ask the agent to note one.</Empty>}
        <ul class="list ruled">
          {entries?.map((task) => (
            <Task key={task.id} view={view} task={task} manage={manage} />
          ))}
        </ul>
        {footer}
      </Card>
    </Page>
  );
}
