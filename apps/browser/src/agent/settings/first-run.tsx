import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { Card } from "../../ui/card.tsx";
import { Field } from "../../ui/field.tsx";
import { Form } from "../form.tsx";
import { Page } from "../page.tsx";
import type { View } from "../view.ts";
import { ActionButton } from "./action-button.tsx";
import { useAdminPart } from "./admin.tsx";
import { useModelPart } from "./model.tsx";
import { usePaidModelPart } from "./paid-model.tsx";
import { Relays } from "./relays.tsx";

const PAYMENTS = { account: "An account, or a server of my own", sats: "No account: pay in sats" };

export function FirstRun(view: View): VNode {
  const { agent } = view;
  const model = useModelPart(view);
  const paid = usePaidModelPart(view);
  const admin = useAdminPart(view);
  const [payment, setPayment] = useState("account");
  const isPaid = payment === "sats";

  // "Start anyway" outlives the render that made it, and must use the fields as they are when it is pressed.
  const latest = useRef(start);
  latest.current = start;

  async function start(isTested = true): Promise<VNode | undefined> {
    const change = { ...(isPaid ? paid : model).change(), ...admin.change() };
    if (!agent.status().relays.some(({ state }) => state === "connected"))
      throw new Error("No relay is connected. Add one that answers.");
    const outcome = isTested && !isPaid ? await model.test() : "";
    // The model answered but failed its trial. The owner is told so, and may use it anyway.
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
    // That view shows the first invoice.
    if (isPaid) location.hash = "#/wallet";
    return undefined;
  }

  return (
    <Page title="Set up your agent" lead="Three things, all of which you can change later.">
      <Card title="1. The model it thinks with">
        <Field label="How you get it" options={PAYMENTS} value={payment} onValue={setPayment} />
        {(isPaid ? paid : model).fields}
        {!isPaid && (
          <div class="row">
            <ActionButton label="Test the model" act={model.test} />
          </div>
        )}
      </Card>
      <Card title="2. Whom it answers to">
        {admin.fields}
        <div class="row">
          <ActionButton label="Look up" act={admin.test} />
        </div>
      </Card>
      <Card title="3. The relays it lives on">
        <Relays {...view} />
      </Card>
      <Form
        submit={isPaid ? "Start" : "Test and start"}
        act={() => start()}
        buttons={<a href="#/chat">Skip for now</a>}
      />
    </Page>
  );
}
