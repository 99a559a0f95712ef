import { type Host, identifierOf, RECORD, tagValue } from "@didactyl/nostr";
import { DidactylError, keyedQueue, messageOf, onAbort, within } from "@didactyl/util";
import { ADOPTION_LIST, editList } from "./adoption.ts";
import { openPins, PIN_PREFIX, type Pins } from "./pins.ts";
import { OLD_SOUL, type Shelf, shelfReader } from "./shelf.ts";
import { addressOf, nameFor, PRIVATE_SKILL, PUBLIC_SKILL, SEEDED, type Skill, SOUL } from "./skill.ts";
import { type SkillWriter, skillWriter } from "./writer.ts";

const FIRST_LOOK_MS = 1500;
const SIGNER_RETRY_MS = 5000;
const KINDS = [PUBLIC_SKILL, PRIVATE_SKILL, OLD_SOUL, ADOPTION_LIST];

export interface SkillsOptions {
  /** Text from a file. It becomes the soul whenever it differs from what the file held before. */
  seed?: string;
  /** Tells the admin something. */
  notify(text: string): Promise<void>;
}

export interface Skills {
  /** The skills as they stand, with every change that the mirror has seen. */
  shelf(): Promise<Shelf>;
  /** The same, without waiting for a change that is still being read. */
  peek(): Shelf;
  /** The text of the soul, or of a seed that has yet to be stored. */
  soulText(shelf: Shelf): string | undefined;
  /** Stores the seed if it is new. Rejects while that cannot be done. */
  storeSeed(): Promise<void>;
  onChange(listener: (shelf: Shelf) => void): void;
  /** Takes a skill out of force. `erase` also deletes one of our own. */
  remove(skill: Pick<Skill, "kind" | "author" | "d">, erase?: "named" | "forever"): Promise<void>;
  writer: SkillWriter;
  pins: Pins;
}

export async function openSkills(host: Host, { seed, notify }: SkillsOptions): Promise<Skills> {
  const { pubkey, store, clock, stopping, warn } = host;
  const storage = host.storage("skills");
  const writer = skillWriter(host);
  const pins = openPins(host, (id) =>
    notify(
      "The author of a skill that I adopted has changed it. I keep to the version that you approved. To take the " +
        `new one, ask me to adopt it again: ${JSON.stringify(addressOf(id))}`,
    ),
  );
  const readShelf = shelfReader(host, pins);
  const queue = keyedQueue();
  const listeners: ((shelf: Shelf) => void)[] = [];
  let current = await readShelf();
  let isStale = false;
  let cancelRetry = (): void => {};
  onAbort(stopping, () => cancelRetry());

  function retryIfPartial(): void {
    cancelRetry();
    if (!current.isWhole && !stopping.aborted) cancelRetry = clock.after(SIGNER_RETRY_MS, invalidate);
  }

  const shelf = (): Promise<Shelf> =>
    queue.run("", async () => {
      if (!isStale) return current;
      isStale = false;
      current = await readShelf();
      retryIfPartial();
      void pins.follow(current.others);
      for (const listener of listeners) listener(current);
      return current;
    });

  function invalidate(): void {
    isStale = true;
    shelf().catch((error) => warn("skill", messageOf(error)));
  }

  store.onChange((event) => {
    if (KINDS.includes(event.kind) || (event.kind === RECORD && identifierOf(event).startsWith(PIN_PREFIX)))
      invalidate();
  });
  invalidate();
  await within(clock, FIRST_LOOK_MS, pins.follow(current.others));
  await shelf();

  // The hash is also kept in the soul, so that the same file in a new home does not undo the agent's own edits.
  const hash = seed && nameFor(seed.replace(/\r\n?/g, "\n").trim());
  let isSeedNew = Boolean(hash) && (await storage.get("seed")) !== hash;
  const needsSeed = (soul: Skill | undefined): boolean => isSeedNew && (!soul || tagValue(soul.body, SEEDED) !== hash);

  return {
    shelf,
    writer,
    pins,
    peek: () => current,
    soulText: ({ soul }) => (needsSeed(soul) ? seed : (soul?.template ?? seed)),
    onChange: (listener) => void listeners.push(listener),
    async storeSeed() {
      if (!isSeedNew || !seed || !hash || !host.signer.nip44) return;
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
      await editList(store, { remove: addressOf(id) });
      if (id.author !== pubkey) await pins.drop(id);
      else if (erase && own) await writer.erase(own, erase === "forever");
      invalidate();
      await shelf();
    },
  };
}
