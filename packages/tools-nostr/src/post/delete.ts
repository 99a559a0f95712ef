import { defineTool, type Tool } from "@didactyl/core";
import { type Host, identifierOf } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, seconds } from "@didactyl/util";
import * as z from "zod";
import { type Finder, searchFor } from "../lookup/finder.ts";
import { describeEvent } from "../shared/describe.ts";
import { DELETION, NOTE } from "../shared/kinds.ts";
import { PROTECTED_KINDS, whyProtected } from "../shared/protected-kinds.ts";
import { mentionedIn, publish } from "../shared/publish.ts";
import { addressOf, type EventReference, parseEventReference } from "../shared/references.ts";
import { refuseSecrets } from "../shared/text.ts";

const refused = (why: string): DidactylError => new DidactylError("not_deleted", `Nothing was deleted: ${why}`);

/**
 * Asks relays to delete an event (NIP-09). The event must be found first: an unchecked id could be a wallet token's.
 */
export function deleteTool(host: Host, finder: Finder): Tool {
  function check(kind: number | undefined, author = host.pubkey): void {
    if (author !== host.pubkey) throw refused("that event is someone else's.");
    if (kind === DELETION) throw refused("a deletion cannot be taken back.");
    const instead = kind !== undefined && whyProtected(kind);
    if (instead) throw refused(`kind ${kind} ${instead}`);
  }

  /** Refuses what can be refused without asking a relay. Hints are dropped, as our events are on our relays. */
  function referenceIn(text: string): EventReference {
    const reference = parseEventReference(text);
    const kind =
      "id" in reference
        ? PROTECTED_KINDS.find((kept) => host.store.list(kept).some(({ id }) => id === reference.id))
        : reference.kind;
    check(kind, reference.author);
    return { ...reference, hints: [] };
  }

  async function find(reference: EventReference, signal: AbortSignal): Promise<NostrEvent> {
    const held = "id" in reference ? undefined : host.store.peek(reference);
    const event = held ?? (await finder.find([searchFor(reference)], signal)).events[0];
    if (!event) throw refused("no public event with that id was found. DMs and wallet events cannot be deleted.");
    check(event.kind, event.pubkey);
    return event;
  }

  /**
   * Replaces a replaceable event with an empty version, and returns that version's time. This removes the text from the
   * outbox, and from relays that ignore deletion requests.
   */
  async function blank(event: NostrEvent): Promise<number> {
    const written = await host.store.edit({ kind: event.kind, d: identifierOf(event) }, (current) =>
      current?.content === "" && current.tags.every(([name]) => name === "d") ? undefined : { content: "", tags: [] },
    );
    return (written.event ?? event).created_at;
  }

  return defineTool({
    name: "nostr_delete",
    description: "Ask relays to delete a post, article, reaction or list of yours. Copies may remain elsewhere.",
    reads: [],
    input: z.object({
      event_id: z.string().describe("hex, nevent or naddr"),
      reason: z.string().max(500).optional().describe("Public"),
    }),
    async effect(input) {
      refuseSecrets(input);
      const reference = referenceIn(input.event_id);
      // Not finding the event is no reason to refuse here, because a resumed call has already deleted it.
      const event = await find(reference, host.stopping).catch(() => undefined);
      // An id names one text for good. An address names whichever version is there, so an approval is tied to that.
      const version = event && !("id" in reference) ? `It is version ${event.id.slice(0, 16)}.` : undefined;
      const kind = event && event.kind !== NOTE ? `It is an event of kind ${event.kind}.` : undefined;
      return { effect: "control", detail: [kind, version].filter(Boolean).join(" ") || undefined };
    },
    describe: ({ event_id }) => ({
      summary: "ask relays to delete this post of mine",
      arguments: { event_id: describeEvent("To delete", referenceIn(event_id), finder), reason: "Public reason" },
    }),
    async run({ event_id, reason = "" }, call) {
      const target = await call.once("target", () => find(referenceIn(event_id), call.signal));
      const address = addressOf(target);
      const request = await call.once("request", async () => {
        // An `a` tag covers only the versions up to the request's own date.
        const created_at = Math.max(address ? await blank(target) : 0, seconds(host.clock));
        const tags = [["e", target.id], ...(address ? [["a", address]] : []), ["k", `${target.kind}`]];
        return host.signer.signEvent({ kind: DELETION, content: reason, tags, created_at }, call.signal);
      });
      const delivery = await publish(host, request, call.signal, mentionedIn(host, target));
      if (address) await host.store.forget({ kind: target.kind, d: identifierOf(target) }, request.created_at);
      return { deleted: target.id, ...delivery };
    },
  });
}
