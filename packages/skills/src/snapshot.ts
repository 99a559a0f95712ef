import { type Host, isSignerAway, newestFirst, RECORD } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { messageOf } from "@didactyl/util";
import { listed } from "./adoption.ts";
import { loadBundleCode } from "./bundles/upkeep.ts";
import { readSkill } from "./codec.ts";
import { type Pins, pinName } from "./pins.ts";
import { PRIVATE_SKILL, PUBLIC_SKILL, parseAddress, type Skill, type SkillId, SOUL } from "./skill.ts";

/** The kind that the soul had before it became a skill. It is read if there is no skill called "soul". */
export const LEGACY_SOUL = 31120;

export const TEXT_MISSING = "The rest of its text has not come from the relays yet.";

/** The skills at one moment. It never changes, so a run can keep the one it began with. */
export interface SkillSnapshot {
  /** Those in force, in order. */
  adopted: readonly Skill[];
  /** The adopted ones by `d`. Our own comes before anyone else's of that name. */
  named: ReadonlyMap<string, Skill>;
  /** Ours, adopted or not. */
  own: readonly Skill[];
  soul: Skill | undefined;
  /** The adoption list, with entries whose skill could not be read. */
  listed: readonly string[];
  /** The listed skills of other authors. */
  others: SkillId[];
  /** False if the signer was away, so that some are missing. */
  isWhole: boolean;
}

/** Returns a function that builds a snapshot from the store's local copies. Each event is decrypted and parsed once. */
export function createSnapshotReader(host: Host, pins: Pins): () => Promise<SkillSnapshot> {
  const { pubkey, store, records, warn } = host;
  let cache = new Map<string, Skill | undefined>();

  return async () => {
    const kept = new Map<string, Skill | undefined>();
    let isWhole = true;

    /**
     * The skill in an event, as a list of one or none. For a pin, `holder` is the record and `open` gives the copy in
     * it.
     */
    async function read(
      holder: NostrEvent | undefined,
      open = async (): Promise<NostrEvent | undefined> => holder,
    ): Promise<Skill[]> {
      if (!holder || (!isWhole && !cache.has(holder.id))) return [];
      let skill = cache.get(holder.id);
      try {
        if (!cache.has(holder.id)) {
          const event = await open();
          skill = event && (await readSkill(event, records));
          if (skill?.offered && skill.author !== pubkey && !(await pins.isDescribed(skill))) skill.offered = false;
          for (const problem of skill?.problems ?? []) warn("skill", `${skill?.d}: ${problem}`);
        }
        if (skill?.rest && skill.template === skill.body.content) {
          const whole = await (await loadBundleCode()).withWholeText(host, skill);
          if (!whole) {
            kept.set(holder.id, skill);
            return [{ ...skill, problems: [...skill.problems, TEXT_MISSING] }];
          }
          skill = whole;
        }
      } catch (error) {
        if (isSignerAway(error)) {
          isWhole = false;
          return [];
        }
        warn("skill", messageOf(error));
      }
      kept.set(holder.id, skill);
      return skill ? [skill] : [];
    }

    const own: Skill[] = [];
    for (const event of [...store.list(PRIVATE_SKILL), ...store.list(PUBLIC_SKILL)].sort(newestFirst))
      own.push(...(await read(event)));
    const addresses = listed(store);
    const others = addresses
      .flatMap((address) => parseAddress(address) ?? [])
      .filter(({ author }) => author !== pubkey);
    const pinned: Skill[] = [];
    for (const id of others)
      pinned.push(...(await read(store.peek({ kind: RECORD, d: pinName(id) }), () => pins.get(id))));
    const soul = own.find(({ d }) => d === SOUL) ?? (await read(store.list(LEGACY_SOUL).sort(newestFirst)[0]))[0];
    cache = kept;

    const byAddress = new Map([...own, ...pinned].map((skill) => [skill.address, skill]));
    const adopted = addresses.flatMap((address) => byAddress.get(address) ?? []);
    const byRank = adopted.toSorted((a, b) => Number(b.author === pubkey) - Number(a.author === pubkey));
    const named = new Map(byRank.reverse().map((skill) => [skill.d, skill]));
    return { adopted, named, own, soul, listed: addresses, others, isWhole };
  };
}
