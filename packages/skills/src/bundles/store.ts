// Where bundles are kept. A small one goes to the relays, with the skill. A large one goes to Blossom if a server takes
// it, because relays allow few writes a minute, and to the relays otherwise.

import type { BlobStore, PackedFile, ToolSet } from "@didactyl/core";
import { type Host, RECORD } from "@didactyl/nostr";
import { DidactylError, messageOf } from "@didactyl/util";
import { base64 } from "@scure/base";
import { archiveOf, seal, sha256Of, unseal } from "./archive.ts";
import { fetchParts, joined, mirrored, PART_BYTES, partNames, partsOf } from "./parts.ts";
import { type BundleReference, MAX_BUNDLE_BYTES } from "./reference.ts";

/** Four parts, the skill and the adoption list are a minute's writes on a strict relay. */
const SMALL_BYTES = 4 * PART_BYTES;
const MAX_RELAY_BYTES = 4_000_000;
/** Behind every other write, and without waiting for the relays. */
const UNHURRIED = { anyRelay: true, background: true, priority: "background" } as const;

/** The row of the skills' local storage that holds a copy of a bundle on Blossom, in base64. */
export const copyKey = ({ sha256 }: BundleReference): string => `bundle/${sha256}`;
const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

/** Stores, reads and deletes the bundles that hold skills' files. */
export interface Bundles {
  /** Stores the files, unless `current` holds just these. `notes` say where they went. */
  put(files: PackedFile[], current?: BundleReference): Promise<{ reference: BundleReference; notes: string[] }>;
  /** Rejects if no copy with the right hash can be found. */
  open(reference: BundleReference, author: string): Promise<PackedFile[]>;
  /** Stores a copy of someone else's, so that it outlasts theirs. */
  keep(reference: BundleReference, author: string): Promise<void>;
  drop(reference: BundleReference): Promise<void>;
}

export function createBundles(host: Host, packs: () => Promise<ToolSet[]>): Bundles {
  const { store, stopping, warn } = host;
  const storage = host.storage("skills");
  const blossom = async (): Promise<BlobStore | undefined> => (await packs()).find(({ blobs }) => blobs)?.blobs;
  /** A skill's files are mostly read one after the other. */
  let last: { reference: BundleReference; sealed: Uint8Array; files: PackedFile[] } | undefined;

  async function upload(reference: BundleReference, sealed: Uint8Array, notes: string[]): Promise<string[]> {
    try {
      const servers = (await (await blossom())?.put(sealed, stopping)) ?? [];
      if (servers.length > 0) await storage.write({ [copyKey(reference)]: base64.encode(sealed) });
      return servers;
    } catch (error) {
      stopping.throwIfAborted();
      notes.push(`Blossom did not take its files. ${messageOf(error)}`);
      return [];
    }
  }

  async function place(
    reference: BundleReference,
    sealed: Uint8Array,
    fresh: boolean,
  ): Promise<{ servers?: string[]; notes: string[] }> {
    const notes: string[] = [];
    const servers = sealed.length > SMALL_BYTES ? await upload(reference, sealed, notes) : [];
    if (servers.length > 0) return { servers, notes: [`Its files are on ${servers.join(", ")}.`] };
    if (sealed.length > MAX_RELAY_BYTES) {
      const size = `Its files make ${megabytes(sealed.length)} compressed, and relays get ${megabytes(MAX_RELAY_BYTES)} at most.`;
      const fix = "Set a server under blossom.servers, or take the largest files out.";
      throw new DidactylError("too_long", [size, ...notes, fix].join(" "));
    }
    const parts = partsOf(reference, sealed);
    for (const { d, content } of parts) {
      await store.edit({ kind: RECORD, d }, (now) => (now?.content === content ? undefined : { content, tags: [] }), {
        ...UNHURRIED,
        fresh,
      });
    }
    if (sealed.length > SMALL_BYTES)
      notes.push(`Its files make ${parts.length} events, which some relays take at six a minute. Blossom is quicker.`);
    return { notes };
  }

  const local = async (reference: BundleReference): Promise<Uint8Array | undefined> =>
    (await mirrored(host, reference)) ?? joined(reference, [await storage.get(copyKey(reference))]);

  async function find(reference: BundleReference, author: string): Promise<Uint8Array> {
    const { sha256, size, servers = [] } = reference;
    const here = await local(reference);
    if (here) return here;
    const onRelays = servers.length === 0 ? await fetchParts(host, reference, author) : undefined;
    if (onRelays) return onRelays;
    // Our copy of someone else's may be on our own servers, wherever theirs was.
    const download = await (await blossom())?.get({ sha256, size, servers }, stopping).catch(() => undefined);
    if (download && author === host.pubkey) await storage.write({ [copyKey(reference)]: base64.encode(download) });
    const found = download ?? (servers.length > 0 ? await fetchParts(host, reference, author) : undefined);
    if (found) return found;
    const where = servers.length > 0 ? "no Blossom server that I can reach has" : "no relay that answered has all of";
    throw new DidactylError("no_skill_files", `Its files are missing: ${where} them unchanged.`);
  }

  async function opened(reference: BundleReference, author: string): Promise<NonNullable<typeof last>> {
    // With the key, or a stranger could read a private bundle by naming its hash.
    if (last?.reference.sha256 === reference.sha256 && last.reference.key === reference.key) return last;
    const sealed = await find(reference, author);
    const files = await unseal(sealed, reference.key);
    if (sealed.length !== reference.size || files.length !== reference.count)
      throw new DidactylError("bad_skill_files", "Its files are not what it says that they are.");
    last = { reference, sealed, files };
    return last;
  }

  return {
    open: async (reference, author) => (await opened(reference, author)).files,
    async put(files, current) {
      const archive = archiveOf(files);
      const contents = await sha256Of(archive);
      if (current?.contents === contents && (await local(current))) return { reference: current, notes: [] };
      const { sealed, key } = await seal(archive);
      if (sealed.length > MAX_BUNDLE_BYTES) {
        const size = `Its files make ${megabytes(sealed.length)} compressed, and the limit is ${megabytes(MAX_BUNDLE_BYTES)}.`;
        throw new DidactylError("too_long", `${size} Take the largest out.`);
      }
      const facts = { sha256: await sha256Of(sealed), size: sealed.length, key, contents, count: files.length };
      const { servers, notes } = await place({ version: 1, ...facts }, sealed, true);
      return { reference: { version: 1, ...facts, ...(servers && { servers }) }, notes };
    },
    async keep(reference, author) {
      if (!(await local(reference))) await place(reference, (await opened(reference, author)).sealed, false);
    },
    async drop(reference) {
      last = undefined;
      const held = partNames(reference).filter((d) => store.peek({ kind: RECORD, d })?.content);
      for (const d of held) await store.edit({ kind: RECORD, d }, () => ({ content: "", tags: [] }), UNHURRIED);
      await storage.write({ [copyKey(reference)]: undefined });
      if (held.length > 0 && !reference.servers) return;
      await (await blossom())
        ?.remove(reference.sha256, stopping)
        .catch((error) => warn("skill", `A skill's encrypted files stay on Blossom. ${messageOf(error)}`));
    },
  };
}
