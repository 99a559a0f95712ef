import { type Report, type Transport, tagValues } from "@didactyl/nostr";
import type { NostrEvent, Signer } from "@didactyl/signer-interface";
import { systemClock, within } from "@didactyl/util";
import { connect } from "../transport.ts";
import { type Finding, fail, ok, type Verdict, warn } from "./finding.ts";
import type { Probes } from "./probes.ts";

const reasonIn = ({ failed: [failure] }: Report): string | undefined =>
  failure && (failure.reason === "cancelled" ? "no answer in time" : failure.reason.slice(0, 200));

function remedyFor(reason: string, drop: string): string {
  if (/^rate-limited/.test(reason)) return `Try again in a minute. If it goes on, ${drop}.`;
  if (/^(auth-required|restricted|blocked|pow)/.test(reason))
    return `Have the relay admit the agent (it may want payment), or ${drop}.`;
  if (/created_at|expired|future|too (old|late|early)/.test(reason)) return `Check the clock. If it is right, ${drop}.`;
  return `Check the address and the network. If the relay stays like this, ${drop}.`;
}

/** Listens as the agent does, then publishes. Gives the reason if the event does not come back. */
async function roundTrip(transport: Transport, event: NostrEvent, ms: number): Promise<string | undefined> {
  const filter = { kinds: [event.kind], "#p": tagValues(event, "p"), ids: [event.id] };
  let stop = (): void => {};
  const trip = new Promise<{ fault?: string }>((resolve) => {
    stop = transport.subscribe({
      filter: () => filter,
      onEvent: () => resolve({}),
      // Only a query is told why.
      onInterrupted: async () => resolve({ fault: reasonIn(await transport.query([filter])) ?? "it was cut off" }),
      async onCaughtUp() {
        const fault = reasonIn(await transport.publish(event));
        if (fault) resolve({ fault });
      },
    });
  });
  const outcome = await within(systemClock, ms, trip).finally(stop);
  return outcome ? outcome.fault : "it did not come back in time";
}

/** `drop` says how to be rid of this relay. */
export async function checkRelay(
  url: string,
  drop: string,
  signer: Signer,
  probes: Probes,
  ms: number,
): Promise<Finding[]> {
  const { note, nip04, nip17, deletions } = probes;
  const transport = connect([url], signer);
  const timed = (): { signal: AbortSignal } => ({ signal: AbortSignal.timeout(ms) });
  const findings: Finding[] = [];
  const add = (check: string, verdict: Verdict): void => void findings.push({ check, subject: url, ...verdict });
  const judge = (check: string, what: string, fault: string | undefined): void =>
    add(check, fault ? fail(`${what} failed: ${fault}`, remedyFor(fault, drop)) : ok(`${what} worked.`));
  try {
    const refusal = reasonIn(await transport.publish(note, timed()));
    const connected = transport.status()[0]?.state === "connected";
    judge("write", connected ? "A write" : "Connecting", refusal);
    if (refusal && !connected) return findings;

    const [read, legacy, wrapped] = await Promise.all([
      transport.query([{ ids: [note.id] }], timed()),
      roundTrip(transport, nip04, ms),
      roundTrip(transport, nip17, ms),
    ]);
    const lost = !refusal && read.events.length === 0 ? "the relay did not keep what it accepted" : undefined;
    judge("read", "A read", reasonIn(read) ?? lost);
    judge("nip04", "A NIP-04 DM round trip", legacy);
    judge("nip17", "A NIP-17 DM round trip", wrapped);

    await Promise.all(deletions.map((deletion) => transport.publish(deletion, timed())));
    const { events } = await transport.query([{ ids: [note.id, nip04.id, nip17.id] }], timed());
    if (events.length > 0) {
      const remedy = "None is needed if it honours their expiry, in 10 minutes. They hold nothing private.";
      add("cleanup", warn(`It has not deleted ${events.length} of the test events.`, remedy));
    }
    return findings;
  } finally {
    transport.close();
  }
}
