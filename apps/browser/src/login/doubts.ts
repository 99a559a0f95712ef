// What the page finds out about a key and the typed relays before it runs an agent, and so before it writes anything.

import { holdsAgent, tryInbox } from "@didactyl/agent/settings";
import { RECORD, relayListsIn, relayPool } from "@didactyl/nostr";
import { union } from "@didactyl/util";
import type { Access } from "./access.ts";
import { PERSONAL_SIGNS, personalKeyWarning } from "./personal-key.ts";
import type { Where } from "./relay-fields.tsx";

/** A slow relay must not be taken for one that is down, or that holds nothing. */
const deadlineMs = 15_000;

/** Why the person should look at the key or the relays again. */
export interface Doubt {
  about: "silence" | "person" | "agent" | "inboxes";
  where: Where;
  /** A sentence each. */
  findings: string[];
  /** The relays that delivered a DM. */
  proved?: string[];
}

/**
 * Looks for the agent's records on these relays, and on those that its lists there name. If there are none, it looks
 * for signs that the key is a person's, unless they have said that it is `meantForAgent`.
 */
export async function missingAgent(access: Access, where: Where, meantForAgent = false): Promise<Doubt | undefined> {
  const pool = relayPool(where.relays, { WebSocket });
  pool.open({ signer: access.signer });
  const authors = [access.pubkey];
  const filters = [
    { authors, kinds: [10002, 10050] },
    { authors, kinds: [RECORD], limit: 50 },
    { authors, kinds: [RECORD], "#d": ["agent_config", "llm_config"] },
  ];
  try {
    let report = await pool.query(filters, { deadlineMs });
    if (!holdsAgent(report.events) && report.answered.length > 0) {
      pool.setRelays(union(where.relays, ...Object.values(relayListsIn(report.events))));
      report = await pool.query(filters, { deadlineMs, patient: true });
    }
    if (holdsAgent(report.events)) return undefined;
    const silent = report.failed.map(({ relay }) => `${relay} did not answer, and may hold the agent.`);
    const findings = [...report.answered.map((relay) => `${relay} holds no agent with this key.`), ...silent];
    if (report.answered.length === 0) return { about: "silence", where, findings };
    if (meantForAgent) return { about: "agent", where, findings };

    const signs = PERSONAL_SIGNS.map((filter) => ({ ...filter, authors }));
    pool.setRelays(union(report.answered, where.lookupRelays));
    const warning = personalKeyWarning((await pool.query(signs, { deadlineMs })).events);
    return warning ? { about: "person", where, findings: [warning, ...silent] } : { about: "agent", where, findings };
  } finally {
    pool.close();
  }
}

/** A new agent will list its relays as its inboxes, so they must deliver DMs. */
export async function failingInboxes(where: Where): Promise<Doubt | undefined> {
  const faults = await Promise.all(where.relays.map((url) => tryInbox(relayPool([url], { WebSocket }))));
  const findings = where.relays.flatMap((url, at) => (faults[at] ? `${url} ${faults[at].text}.` : []));
  const proved = where.relays.filter((_, at) => !faults[at]);
  return findings.length > 0 ? { about: "inboxes", where, findings, proved } : undefined;
}
