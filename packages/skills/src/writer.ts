import { type Host, type JsonRecord, MAX_RECORD_BYTES } from "@didactyl/nostr";
import { byteLength, DidactylError, seconds } from "@didactyl/util";
import * as z from "zod";
import { bundlesIn, FILES_TAG } from "./bundles/reference.ts";
import { encodeSkill, readSkill } from "./codec.ts";
import { addressOf, nameFor, PRIVATE_SKILL, PUBLIC_SKILL, SEEDED, type Skill, type SkillBody, SOUL } from "./skill.ts";

const MAX_VERSIONS = 10;
/** Files are large, so the earlier versions go back only as far as this many sets of them. */
const MAX_SETS_OF_FILES = 2;
const DELETION = 5;

/** An earlier version of a skill, kept for undo. Empty content stands for the time before there was a soul. */
const earlierSchema = z.object({
  content: z.string(),
  tags: z.array(z.array(z.string())),
  private: z.boolean().optional(),
});
/** Oldest first. */
const versionsSchema = z.looseObject({ version: z.literal(1), earlier: z.array(earlierSchema) });

const isSeedTag = ([name]: string[]): boolean => name === SEEDED;

/** Writes the agent's own skills. It leaves the adoption list alone. */
export interface SkillWriter {
  /** Our skill of this name, asking the relays if need be. Rejects if there is no copy and none answers. */
  read(d: string): Promise<Skill | undefined>;
  /** Applies `change` to the version in force, which is kept so that the edit can be undone. */
  write(kind: number, d: string, change: (current: Skill | undefined) => SkillBody, fresh?: boolean): Promise<void>;
  undo(d: string): Promise<void>;
  /** `forever` is for a name that will not be used again. */
  erase(skill: Skill, forever?: boolean): Promise<void>;
}

interface Writer extends SkillWriter {
  /** The tags of all the earlier versions, as far as the mirror knows. */
  earlierTags(d: string): Promise<string[][]>;
  /** Forgets the earlier versions if they have bundles, so that those can be deleted. */
  releaseBundles(d: string): Promise<void>;
}

const tagsOf = (versions: SkillBody[] = []): string[][] => versions.flatMap(({ tags }) => tags);
const setsOfFiles = (versions: SkillBody[]): number =>
  new Set(tagsOf(versions).flatMap(([name, value]) => (name === FILES_TAG ? [value] : []))).size;

export function createSkillWriter(host: Host): Writer {
  const { pubkey, signer, store, records, clock, stopping } = host;
  const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
  const versions = (d: string): JsonRecord<z.output<typeof versionsSchema>> =>
    records.json(`didactyl/versions/${nameFor(d)}`, versionsSchema);

  async function keep(d: string, body: z.output<typeof earlierSchema>): Promise<void> {
    await versions(d).edit(
      (record) => {
        if (same(record?.earlier.at(-1), body)) return undefined;
        const earlier = [...(record?.earlier ?? []), body].slice(-MAX_VERSIONS);
        while (earlier.length > 0 && byteLength(JSON.stringify(earlier)) > MAX_RECORD_BYTES - 1000) earlier.shift();
        while (setsOfFiles(earlier) > MAX_SETS_OF_FILES) earlier.shift();
        return { ...record, version: 1, earlier };
      },
      { anyRelay: true, background: true },
    );
  }

  async function put(
    kind: number,
    d: string,
    change: (current: Skill | undefined) => Promise<SkillBody>,
    fresh = false,
  ): Promise<void> {
    await store.edit(
      { kind, d },
      async (event) => {
        const current = event && (await readSkill(event, records));
        const { content, tags } = await change(current);
        // Keep the seed's hash. Without it, starting with the same file and empty storage would overwrite the soul.
        const mark = tags.some(isSeedTag) ? [] : (current?.body.tags.filter(isSeedTag) ?? []);
        const body = { content, tags: [...tags, ...mark] };
        return same(body, current?.body) ? undefined : encodeSkill(kind, body, event, records);
      },
      { fresh },
    );
  }

  async function read(d: string): Promise<Skill | undefined> {
    const kinds = [PRIVATE_SKILL, PUBLIC_SKILL];
    const known = kinds.filter((kind) => store.peek({ kind, d })?.content);
    const events = await Promise.all((known.length > 0 ? known : kinds).map((kind) => store.read({ kind, d })));
    const [newest] = events
      .flatMap((event) => (event?.content ? [event] : []))
      .sort((a, b) => b.created_at - a.created_at);
    return newest && readSkill(newest, records);
  }

  const writer: Writer = {
    read,
    earlierTags: async (d) =>
      tagsOf(
        (
          await versions(d)
            .peek()
            .catch(() => undefined)
        )?.earlier,
      ),
    async releaseBundles(d) {
      if (bundlesIn(await writer.earlierTags(d)).length === 0) return;
      await versions(d).edit((now) => now && { ...now, earlier: [] }, { anyRelay: true, background: true });
    },
    write: (kind, d, change, fresh) =>
      put(
        kind,
        d,
        async (current) => {
          const body = change(current);
          const twin = store.peek({ kind: kind === PRIVATE_SKILL ? PUBLIC_SKILL : PRIVATE_SKILL, d });
          const before = current ?? (twin && (await readSkill(twin, records)));
          if (before && !same(body, before.body)) await keep(d, { ...before.body, private: before.private });
          else if (!before && d === SOUL && !body.tags.some(isSeedTag)) await keep(d, { content: "", tags: [] });
          return body;
        },
        fresh,
      ),
    async undo(d) {
      const [skill, record] = await Promise.all([read(d), versions(d).read()]);
      const body = record?.earlier.at(-1);
      if (!skill || !body) throw new DidactylError("no_skill", `I have no earlier version of ${d}.`);
      if (body.private && !skill.private) {
        throw new DidactylError("was_private", `That version of ${d} was private. Ask me to make ${d} private first.`);
      }
      if (!body.content) await writer.erase(skill);
      else await put(skill.kind, d, async () => ({ ...body, tags: body.tags.filter((tag) => !isSeedTag(tag)) }));
      await versions(d).edit((now) =>
        now && same(now.earlier.at(-1), body) ? { ...now, earlier: now.earlier.slice(0, -1) } : undefined,
      );
    },
    async erase({ kind, d }, forever = false) {
      // Replacing it with an empty version works on every relay. The deletion request (NIP-09) is for those that honour
      // one.
      const { event } = await store.edit({ kind, d }, (current) =>
        current?.content ? { content: "", tags: [] } : undefined,
      );
      const created_at = (event?.created_at ?? seconds(clock)) - (forever ? 0 : 1);
      const tags = [
        ["a", addressOf({ kind, author: pubkey, d })],
        ["k", String(kind)],
      ];
      const request = await signer.signEvent({ kind: DELETION, created_at, content: "", tags }, stopping);
      await host.send([{ events: [request], route: { to: "own" } }]);
      if (forever) await store.forget({ kind, d });
    },
  };
  return writer;
}
