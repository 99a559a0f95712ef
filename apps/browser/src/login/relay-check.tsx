import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { useAction } from "../ui/use-action.tsx";
import type { Access } from "./access.ts";
import type { Mode } from "./choices.ts";
import { type Doubt, failingInboxes, missingAgent } from "./doubts.ts";
import { parseRelays, RelayFields, type TypedRelays, type Where } from "./relay-fields.tsx";
import { Form, LoginScreen } from "./screen.tsx";
import { forgetView } from "./stored.ts";

const WORDING = {
  silence: {
    title: "No relay answered",
    advice: "Check the connection and look again, or name another of the agent's relays. Nothing has been written yet.",
  },
  person: {
    title: "Is this your own key?",
    advice:
      "An agent on your own key could post and send messages in your name, and would add to your relay lists. Give an " +
      "agent a key of its own, and use yours to talk to it.",
  },
  agent: {
    title: "No agent was found here",
    advice: "If this agent has run before, name one of its relays. Nothing has been written yet.",
  },
  inboxes: {
    title: "A test DM did not come back",
    advice: "People will write to the agent on its relays, so each should deliver DMs.",
  },
};

/** An old key must be found on the relays, and a new one must get DMs there. */
export function checkRelays(access: Access, where: Where): Promise<Doubt | undefined> {
  return access.newKey ? failingInboxes(where) : missingAgent(access, where);
}

interface RelayCheckProps {
  access: Access;
  doubt: Doubt;
  onSettled(where: Where, mode?: Mode): void;
  onBack(typed: TypedRelays): void;
}

/** Says what was found, and lets the person correct the relays, go on or go back. */
export function RelayCheck({ access, doubt: first, onSettled, onBack }: RelayCheckProps): VNode {
  const [{ about, where, findings, proved = [] }, setDoubt] = useState(first);
  const [typed, setTyped] = useState({ relays: where.relays.join("\n"), lookupRelays: where.lookupRelays.join("\n") });
  const [meantForAgent, setMeantForAgent] = useState(false);
  const action = useAction();
  const { title, advice } = WORDING[about];

  async function settle(check: (where: Where) => Promise<Doubt | undefined>): Promise<void> {
    const next = parseRelays(typed);
    const doubt = await check(next);
    if (doubt) setDoubt(doubt);
    else onSettled(next);
  }

  function insist(): void {
    setMeantForAgent(true);
    action.run(() => settle((next) => missingAgent(access, next, true)));
  }

  function startAnew(): void {
    forgetView();
    action.run(() => settle(failingInboxes));
  }

  const said = (
    <>
      {findings.map((finding) => (
        <Notice key={finding} kind="warn">
          {finding}
        </Notice>
      ))}
      <p>{advice}</p>
    </>
  );
  const buttons = (
    <>
      {about === "person" && (
        <Button kind="danger" onClick={insist}>
          Run an agent on it
        </Button>
      )}
      {about === "agent" && <Button onClick={startAnew}>Start a new agent here</Button>}
      {proved.length > 0 && (
        <Button onClick={() => onSettled({ ...where, relays: proved })}>Use those that work</Button>
      )}
      {about === "inboxes" && (
        <Button kind="quiet" onClick={() => action.run(() => settle(async () => undefined))}>
          Use all anyway
        </Button>
      )}
      <Button kind="quiet" onClick={() => onBack(typed)}>
        Back
      </Button>
    </>
  );
  const form = { action, buttons };
  return (
    <LoginScreen title={title}>
      {about === "person" ? (
        <Form {...form} submit="Talk to my agents instead" act={async () => onSettled(where, "admin")}>
          {said}
        </Form>
      ) : (
        <Form
          {...form}
          submit={about === "inboxes" ? "Test again" : "Look again"}
          act={() => settle(about === "inboxes" ? failingInboxes : (next) => missingAgent(access, next, meantForAgent))}
        >
          {said}
          <RelayFields typed={typed} onChange={setTyped} newKey={about === "inboxes"} />
        </Form>
      )}
    </LoginScreen>
  );
}
