import { type Host, identifierOf, RECORD, tagValue } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { createListeners, DidactylError, keyedQueue, messageOf, onAbort, timerSlot, within } from "@didactyl/util";
import { ADOPTION_LIST, editList } from "./adoption.ts";
import { bundlesIn, PART_PREFIX } from "./bundles/reference.ts";
import { createUpkeep, type SkillFiles } from "./bundles/upkeep.ts";
import { readSkill } from "./codec.ts";
import { createPins, PIN_PREFIX, type Pins } from "./pins.ts";
import { addressOf, nameFor, PRIVATE_SKILL, PUBLIC_SKILL, SEEDED, type Skill, type SkillId, SOUL } from "./skill.ts";
import { createSnapshotReader, LEGACY_SOUL, type SkillSnapshot, TEXT_MISSING } from "./snapshot.ts";
import { createSkillWriter, type SkillWriter } from "./writer.ts";

const FIRST_LOOK_MS = 1500;
const SIGNER_RETRY_MS = 5000;
const KINDS = [PUBLIC_SKILL, PRIVATE_SKILL, LEGACY_SOUL, ADOPTION_LIST];

const lacksText = ({ own, adopted }: SkillSnapshot): boolean =>
  [...own, ...adopted].some(({ problems }) => problems.includes(TEXT_MISSING));

export interface SkillsOptions {
  /** The soul's text from a file. It replaces the stored soul whenever the file has changed since it was last taken. */
  seed?: string;
  /** Tells the admin something. */
  notify(text: string): Promise<void>;
}

export interface Skills {
  /** The skills with every change that the store has received so far. */
  snapshot(): Promise<SkillSnapshot>;
  /** @deprecated Use `snapshot`. */
  shelf(): Promise<SkillSnapshot>;
  /** The same, without waiting for a change that is still being read. */
  peek(): SkillSnapshot;
  /** The text of the soul, or of a seed that has yet to be stored. */
  soulText(snapshot: SkillSnapshot): string | undefined;
  /** Stores the seed if it is new. Rejects while that cannot be done. */
  storeSeed(): Promise<void>;
  onChange(listener: (snapshot: SkillSnapshot) => void): void;
  /**
   * Takes a skill out of force. With `erase`, one of our own is also deleted: "named" if a skill of that name may be
   * written again, and "forever" if not.
   */
  remove(skill: Pick<Skill, "kind" | "author" | "d">, erase?: "named" | "forever"): Promise<void>;
  writer: SkillWriter;
  pins: Pins;
  files: SkillFiles;
}

/**
 * Loads an agent's skills from its store, and keeps them current until the host stops.
 *
 * @example
 * const skills = await openSkills(host, { notify: async (text) => console.log(text) });
 * const { adopted } = await skills.snapshot();
 */
export async function openSkills(host: Host, { seed, notify }: SkillsOptions): Promise<Skills> {
  const { pubkey, store, clock, stopping, warn } = host;
  const storage = host.storage("skills");
  const writer = createSkillWriter(host);
  const pins = createPins(host, onEdit, pinning);
  function onEdit(id: SkillId): Promise<void> {
    return notify(
      "The author of a skill that I adopted has changed it. I keep to the version that you approved. To take the " +
        `new one, ask me to adopt it again: ${JSON.stringify(addressOf(id))}`,
    );
  }
  const readSnapshot = createSnapshotReader(host, pins);
  const queue = keyedQueue();
  const changed = createListeners<[SkillSnapshot]>();
  let current = await readSnapshot();
  let isStale = false;
  let isReading = false;
  const signerRetry = timerSlot(clock);
  onAbort(stopping, signerRetry.clear);

  const snapshot = (): Promise<SkillSnapshot> =>
    queue.run("", async () => {
      if (!isStale) return current;
      isStale = false;
      isReading = true;
      current = await readSnapshot();
      isReading = false;
      signerRetry.clear();
      if (!current.isWhole && !stopping.aborted) signerRetry.set(SIGNER_RETRY_MS, invalidate);
      void pins.follow(current.others);
      changed.emit(current);
      return current;
    });

  const { changing, ...files } = createUpkeep(host, snapshot, writer.earlierTags);

  /** A pin holds only the hash of a skill's files, so a copy of them is stored first. */
  async function pinning(event: NostrEvent, write: () => Promise<unknown>): Promise<void> {
    const skill = await readSkill(event, host.records);
    for (const reference of bundlesIn(skill?.body.tags ?? []))
      await (await files.bundles()).keep(reference, event.pubkey);
    await changing(identifierOf(event), async () => void (await write()));
  }

  function invalidate(): void {
    isStale = true;
    snapshot().catch((error) => warn("skill", messageOf(error)));
  }

  store.onChange((event) => {
    const record = event.kind === RECORD ? identifierOf(event) : "";
    const mayEndText = record.startsWith(PART_PREFIX) && (isReading || lacksText(current));
    if (KINDS.includes(event.kind) || record.startsWith(PIN_PREFIX) || mayEndText) invalidate();
  });
  invalidate();
  await within(clock, FIRST_LOOK_MS, pins.follow(current.others));
  await snapshot();

  // The seed's hash is saved locally and also as a tag of the soul. So starting with the same file and empty storage
  // does not undo the edits made to the soul since.
  const hash = seed && nameFor(seed.replace(/\r\n?/g, "\n").trim());
  let isSeedNew = Boolean(hash) && (await storage.get("seed")) !== hash;
  const needsSeed = (soul: Skill | undefined): boolean => isSeedNew && (!soul || tagValue(soul.body, SEEDED) !== hash);

  return {
    snapshot,
    shelf: snapshot,
    writer: {
      read: writer.read,
      erase: writer.erase,
      write: (kind, d, ...rest) => changing(d, () => writer.write(kind, d, ...rest)),
      undo: (d) => changing(d, () => writer.undo(d)),
    },
    pins,
    files,
    peek: () => current,
    soulText: ({ soul }) => (needsSeed(soul) ? seed : (soul?.template ?? seed)),
    onChange: changed.add,
    async storeSeed() {
      if (!isSeedNew || !seed || !hash || !host.signer.nip44) return;
      // Nobody asked for this write, so it waits until no silent relay can hold the real soul.
      if (!current.soul) await store.read({ kind: PRIVATE_SKILL, d: SOUL }, { mergeLater: false });
      const soul = await writer.read(SOUL);
      if (needsSeed(soul)) {
        await writer.write(soul?.kind ?? PRIVATE_SKILL, SOUL, (before) => ({
          content: seed,
          tags: [...(before?.body.tags.filter(([name]) => name !== SEEDED) ?? []), [SEEDED, hash]],
        }));
      }
      await storage.write({ seed: hash });
      isSeedNew = false;
    },
    async remove(id, erase) {
      const own = current.own.find(({ address }) => address === addressOf(id));
      if (erase && id.author !== pubkey) throw new DidactylError("not_ours", "Only my own skills can be deleted.");
      await changing(id.d, async () => {
        await editList(store, { remove: addressOf(id) });
        if (id.author !== pubkey) await pins.drop(id);
        else if (erase && own) {
          await writer.erase(own, erase === "forever");
          await writer.releaseBundles(id.d);
        }
        invalidate();
      });
      await snapshot();
    },
  };
}
