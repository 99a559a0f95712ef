import { npubEncode } from "nostr-tools/nip19";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import * as z from "zod";
import { useKept } from "../../ui/use-kept.ts";
import { readTool } from "../read-tool.ts";
import type { View } from "../view.ts";

const PROFILE = 0;
const profilesSchema = z.object({ events: z.array(z.object({ author: z.string(), name: z.string().optional() })) });

/** The profile names of these keys, by npub. Those not yet asked for are looked up in one call. */
export function useNames({ agent, status, readOnly }: View, pubkeys: string[]): Map<string, string | undefined> {
  const kept = useKept(`${status.pubkey} names`, new Map<string, string | undefined>());
  useEffect(() => {
    const others = pubkeys.filter((pubkey) => pubkey !== status.pubkey && pubkey !== status.admin);
    const authors = [...new Set(others.map(npubEncode))].filter((npub) => !kept.get().has(npub));
    if (readOnly || authors.length === 0) return;
    const filter = { kinds: [PROFILE], authors, limit: authors.length };
    readTool(agent, "nostr_query", { filter }, profilesSchema).then(
      ({ events }) => {
        const names = new Map(kept.get());
        for (const npub of authors) names.set(npub, events.find(({ author }) => author === npub)?.name);
        kept.set(names);
      },
      // The keys are shown without names.
      () => {},
    );
  }, [pubkeys.join()]);
  return kept.get();
}

interface AuthorProps {
  view: View;
  pubkey: string;
  names: ReturnType<typeof useNames>;
}

/** Anyone can take any name, so the key is shown beside it. */
export function Author({ view: { status }, pubkey, names }: AuthorProps): VNode {
  const npub = npubEncode(pubkey);
  const name = names.get(npub);
  const ours = pubkey === status.pubkey ? "this agent" : pubkey === status.admin ? "the admin" : undefined;
  return (
    <span title={npub}>
      By {ours ?? (name && <bdi>“{name}”</bdi>)} {!ours && `${npub.slice(0, 13)}…${npub.slice(-8)}`}
    </span>
  );
}
