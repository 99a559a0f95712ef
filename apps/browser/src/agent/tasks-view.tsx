import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Field } from "../ui/field.tsx";
import { useAction } from "../ui/use-action.tsx";
import { ConfirmButton } from "./confirm-button.tsx";
import { Form } from "./form.tsx";
import { type Entry, Provenance, useListing } from "./listing.tsx";
import { Page } from "./page.tsx";
import type { View } from "./view.ts";

function Task({ task, manage }: { task: Entry; manage(input: object): Promise<void> }): VNode {
  const { id, text, done } = task;
  const [wording, setWording] = useState<string>();
  const { report, run } = useAction();
  const close = (): void => setWording(undefined);
  if (wording !== undefined) {
    const cancel = <Button onClick={close}>Cancel</Button>;
    return (
      <li>
        <Form
          inline
          submit="Save"
          buttons={cancel}
          act={() => manage({ action: "update", id, text: wording }).then(close)}
        >
          <Field label="Task" required value={wording} onValue={setWording} />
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
    <li class="row task">
      <input type="checkbox" aria-label={text} checked={done} onClick={toggle} />
      <div class="grow">
        <p class={done ? "plain muted done" : "plain"}>{text}</p>
        <Provenance entry={task} />
      </div>
      <Button kind="quiet" aria-label={`Edit ${text}`} onClick={() => setWording(text)}>
        Edit
      </Button>
      <ConfirmButton quiet label="Remove" what={text} act={() => manage({ action: "remove", id })} />
      {report}
    </li>
  );
}

export function TasksView({ agent }: View): VNode {
  const [text, setText] = useState("");
  const { entries, footer, change } = useListing(agent, "task_list");
  const manage = (input: object): Promise<void> => change("task_manage", input);
  return (
    <Page title="Tasks" lead="A list that you and the agent share. For something at a set time, ask for a reminder.">
      <Card>
        <Form inline submit="Add" act={() => manage({ action: "add", text }).then(() => setText(""))}>
          <Field label="New task" required value={text} onValue={setText} />
        </Form>
      </Card>
      <Card>
        {entries?.length === 0 && <Empty title="Nothing to do">Add a task above, or ask the agent to note one.</Empty>}
        <ul class="list ruled">
          {entries?.map((task) => (
            <Task key={task.id} task={task} manage={manage} />
          ))}
        </ul>
        {footer}
      </Card>
    </Page>
  );
}
