// What the page finds out about the typed relays before it runs an agent there, and so before it writes anything.

import { holdsAgent, tryInbox } from "@didactyl/agent/settings";
import { RECORD, relayListsIn, relayPool } from "@didactyl/nostr";
import { union } from "@didactyl/util";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { useAction } from "../ui/use-action.tsx";
import type { Access } from "./access.ts";
import { parseRelays, RelayFields } from "./relay-fields.tsx";
import { Form, LoginScreen } from "./screen.tsx";

type Where = ReturnType<typeof parseRelays>;

const TITLES = {
  agent: "No agent was found here",
  silence: "No relay answered",
  inboxes: "A test DM did not come back",
};

/** Why the person should look at the relays again. */
export interface Doubt {
  about: keyof typeof TITLES;
  where: Where;
  /** A sentence each. */
  findings: string[];
  /** The relays that delivered a DM. */
  proved: string[];
}

/** Looks for the agent's records on these relays, and on those that its lists there name. */
async function missingAgent({ pubkey, signer }: Access, where: Where): Promise<Doubt | undefined> {
  const pool = relayPool(where.relays, { WebSocket });
  pool.open({ signer });
  const authors = [pubkey];
  const filters = [
    { authors, kinds: [10002, 10050] },
    { authors, kinds: [RECORD], limit: 50 },
  ];
  try {
    let report = await pool.query(filters);
    if (holdsAgent(report.events)) return undefined;
    pool.setRelays(union(where.relays, ...Object.values(relayListsIn(report.events))));
    report = await pool.query(filters, { patient: true });
    if (holdsAgent(report.events)) return undefined;
    const findings = [
      ...report.answered.map((relay) => `${relay} holds no agent with this key.`),
      ...report.failed.map(({ relay }) => `${relay} did not answer, and may hold it.`),
    ];
    return { about: report.answered.length > 0 ? "agent" : "silence", where, findings, proved: [] };
  } finally {
    pool.close();
  }
}

async function failingInboxes(where: Where): Promise<Doubt | undefined> {
  const faults = await Promise.all(where.relays.map((url) => tryInbox(relayPool([url], { WebSocket }))));
  const findings = where.relays.flatMap((url, at) => (faults[at] ? `${url} ${faults[at].text}.` : []));
  const proved = where.relays.filter((_, at) => !faults[at]);
  return findings.length > 0 ? { about: "inboxes", where, findings, proved } : undefined;
}

/** An old key must be found on the relays. A new one will list them as its inboxes, so they must deliver DMs. */
export function checkRelays(access: Access, where: Where): Promise<Doubt | undefined> {
  return access.newKey ? failingInboxes(where) : missingAgent(access, where);
}

interface RelayCheckProps {
  access: Access;
  doubt: Doubt;
  onSettled(where: Where): void;
}

/** Says what was found, and lets the person correct the relays or go on. */
export function RelayCheck({ access, doubt: first, onSettled }: RelayCheckProps): VNode {
  const [{ about, where, findings, proved }, setDoubt] = useState(first);
  const [typed, setTyped] = useState({ relays: where.relays.join("\n"), lookupRelays: where.lookupRelays.join("\n") });
  const action = useAction();
  const isMissing = about !== "inboxes";

  async function settle(check: (where: Where) => Promise<Doubt | undefined>): Promise<void> {
    const next = parseRelays(typed);
    const doubt = await check(next);
    if (doubt) setDoubt(doubt);
    else onSettled(next);
  }

  const buttons = isMissing ? (
    <>
      <Button onClick={() => action.run(() => settle(failingInboxes))}>Start a new agent here</Button>
      {/* A reload drops the key and any bunker connection. */}
      <Button kind="quiet" onClick={() => location.reload()}>
        Start over
      </Button>
    </>
  ) : (
    <>
      {proved.length > 0 && (
        <Button onClick={() => onSettled({ ...where, relays: proved })}>Use those that work</Button>
      )}
      <Button kind="quiet" onClick={() => action.run(() => settle(async () => undefined))}>
        Use all anyway
      </Button>
    </>
  );
  return (
    <LoginScreen title={TITLES[about]}>
      <Form
        action={action}
        submit={isMissing ? "Look again" : "Test again"}
        act={() => settle(isMissing ? (next) => missingAgent(access, next) : failingInboxes)}
        buttons={buttons}
      >
        {findings.map((finding) => (
          <Notice key={finding} kind="warn">
            {finding}
          </Notice>
        ))}
        <p>
          {isMissing
            ? "If this agent has run before, name one of its relays. Nothing has been written yet."
            : "People will write to the agent on its relays, so each should deliver DMs."}
        </p>
        <RelayFields typed={typed} onChange={setTyped} newKey={!isMissing} />
      </Form>
    </LoginScreen>
  );
}
