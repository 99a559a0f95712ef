import { type InboxFault, tryRoundTrip } from "@didactyl/agent/settings";
import { RECORD, type Report } from "@didactyl/nostr";
import { connect } from "../transport.ts";
import { type Finding, fail, ok, skip, type Verdict, warn } from "./finding.ts";
import type { Probes } from "./probes.ts";

const reasonIn = ({ failed: [failure] }: Report): string | undefined =>
  failure && (failure.reason === "cancelled" ? "no answer in time" : failure.reason.slice(0, 200));

const isLimit = (reason = ""): boolean => /\brate[- ]?limit|\bslow down\b/i.test(reason);

function remedyFor(reason: string, drop: string): string {
  if (/\bdisk\b/.test(reason)) return `Make room on the relay's disk, or ${drop}.`;
  if (/\bbanned\b/.test(reason)) return `Wait for the ban to end, or ${drop}.`;
  if (/\b(auth-required|restricted|blocked|pow)\b/.test(reason))
    return `Have the relay admit the agent (it may want payment), or ${drop}.`;
  if (/created_at|expired|future|too (old|late|early)/.test(reason)) return `Check the clock. If it is right, ${drop}.`;
  return `Check the address and the network. If the relay stays like this, ${drop}.`;
}

function verdictOn(step: string, reason: string | undefined, drop: string): Verdict {
  if (!reason) return ok(`${step} worked.`);
  if (!isLimit(reason)) return fail(`${step} failed: ${reason}`, remedyFor(reason, drop));
  const remedy = "The agent waits out such limits by itself. Try again in a few minutes.";
  return warn(`${step} has to wait for the relay's limit: ${reason}`, remedy);
}

function verdictOnDm(protocol: string, fault: InboxFault | undefined, drop: string): Verdict {
  if (fault?.problem !== "withholds") return verdictOn(`A ${protocol} DM round trip`, fault?.reason, drop);
  return fail(
    `It withholds DMs (${protocol}), so the agent hears nothing there. It says: ${fault.reason}`,
    `Ask its operator to mend its sign-in (NIP-42) or admit the agent, or ${drop}.`,
  );
}

/**
 * Tries a write, a read and both kinds of DM on one relay. `drop` tells the owner how to stop using that relay.
 *
 * Relays count these writes against the agent's own, so a sound relay gets only the two DMs, and nothing more is sent
 * once a relay has named its limit.
 */
export async function checkRelay(url: string, drop: string, probes: Probes, ms: number): Promise<Finding[]> {
  const { signer, note, nip04, nip17 } = probes;
  const transport = connect([url], signer);
  const timed = (): { signal: AbortSignal } => ({ signal: AbortSignal.timeout(ms) });
  const about = (verdicts: Record<string, Verdict>): Finding[] =>
    Object.entries(verdicts).map(([check, verdict]) => ({ check, subject: url, ...verdict }));
  try {
    const records = await transport.query([{ authors: [note.pubkey], kinds: [RECORD], limit: 1 }], timed());
    let readFault = reasonIn(records);
    if (readFault && transport.status()[0]?.state !== "connected")
      return about({ write: verdictOn("Connecting", readFault, drop) });

    const legacy = await tryRoundTrip(transport, nip04, { timeoutMs: ms });
    const wrapped = isLimit(legacy?.reason) ? legacy : await tryRoundTrip(transport, nip17, { timeoutMs: ms });

    // A relay that holds a record of the agent's, and has just taken its DM, needs no third write.
    let write = ok("A write worked.");
    if (legacy || records.events.length === 0) {
      if (isLimit(wrapped?.reason)) write = skip("Not tried, to stay within the relay's limit.");
      else {
        const refusal = reasonIn(await transport.publish(note, timed()));
        write = verdictOn("A write", refusal, drop);
        if (!refusal && !readFault) {
          const read = await transport.query([{ ids: [note.id] }], timed());
          readFault = reasonIn(read) ?? (read.events.length ? undefined : "the relay did not keep what it accepted");
        }
      }
    }
    return about({
      write,
      read: verdictOn("A read", readFault, drop),
      nip04: verdictOnDm("NIP-04", legacy, drop),
      nip17: verdictOnDm("NIP-17", wrapped, drop),
    });
  } finally {
    transport.close();
  }
}
