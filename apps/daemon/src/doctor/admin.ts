import { relayListsIn } from "@didactyl/nostr";
import type { Signer } from "@didactyl/signer-interface";
import { connect } from "../transport.ts";
import { fail, ok, type Verdict, warn } from "./finding.ts";

/** Finds the admin's inbox list where the agent would, and connects to its relays. It only reads. */
export async function checkInbox(admin: string, searched: string[], signer: Signer, ms: number): Promise<Verdict> {
  async function listsOn(relays: string[]) {
    const transport = connect(relays, signer);
    const options = { patient: true, signal: AbortSignal.timeout(ms) };
    const report = await transport.query([{ authors: [admin], kinds: [10002, 10050] }], options);
    const down = transport.status().filter(({ state }) => state !== "connected");
    transport.close();
    return { ...report, unreachable: down.map(({ url, reason = "no answer" }) => `${url} (${reason.slice(0, 200)})`) };
  }

  const { events, answered } = await listsOn(searched);
  if (answered.length === 0) return fail("No relay answered for the admin's lists.", "Mend the relays first.");
  const ownRelays = relayListsIn(events).write.slice(0, 3);
  if (ownRelays.length > 0) events.push(...(await listsOn(ownRelays)).events);
  const { inbox } = relayListsIn(events);
  if (inbox.length === 0) {
    return warn(
      "No inbox list (kind 10050) of the admin's was found, so NIP-17 answers go to the agent's own relays.",
      "Set DM relays in your Nostr app. If you have, add a relay that holds your lists to lookup_relays.",
    );
  }
  const { unreachable } = await listsOn(inbox);
  if (unreachable.length === 0) return ok(`The admin's inbox relays can be reached: ${inbox.join(", ")}.`);
  const verdict = unreachable.length === inbox.length ? fail : warn;
  return verdict(
    `${unreachable.length} of the admin's ${inbox.length} inbox relays cannot be reached: ${unreachable.join(", ")}.`,
    "Choose DM relays that work in your Nostr app. NIP-17 answers go only to those.",
  );
}
