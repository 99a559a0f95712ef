import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { Card } from "../../ui/card.tsx";
import { Form } from "../form.tsx";
import { Page } from "../page.tsx";
import type { View } from "../view.ts";
import { ActionButton } from "./action-button.tsx";
import { useAdminPart } from "./admin.tsx";
import { type FormPart, useModelPart } from "./model.tsx";
import { Relays } from "./relays.tsx";

export function FirstRun(view: View): VNode {
  const { agent } = view;
  const model = useModelPart(view);
  const admin = useAdminPart(view);

  async function start(isTested = true): Promise<VNode | undefined> {
    const change = { ...model.change(), ...admin.change() };
    if (!agent.status().relays.some(({ state }) => state === "connected"))
      throw new Error("No relay is connected. Add one that answers.");
    const outcome = isTested ? await model.test() : "";
    // A model that answers but fails its trial is the owner's choice, once they have been told.
    if (typeof outcome !== "string") {
      return (
        <>
          {outcome}
          <div class="row">
            <ActionButton label="Start anyway" act={() => latest.current(false)} />
          </div>
        </>
      );
    }
    const timezone = agent.settings().timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
    await agent.configure({ ...change, timezone });
    return undefined;
  }
  // The fields may be edited while that button shows.
  const latest = useRef(start);
  latest.current = start;

  const card = (title: string, label: string, { fields, test }: FormPart): VNode => (
    <Card title={title}>
      {fields}
      <div class="row">
        <ActionButton label={label} act={test} />
      </div>
    </Card>
  );
  return (
    <Page title="Set up your agent" lead="Three things, all of which you can change later.">
      {card("1. The model it thinks with", "Test the model", model)}
      {card("2. Whom it answers to", "Look up", admin)}
      <Card title="3. The relays it lives on">
        <Relays {...view} />
      </Card>
      <Form submit="Test and start" act={() => start()} buttons={<a href="#/chat">Skip for now</a>} />
    </Page>
  );
}
