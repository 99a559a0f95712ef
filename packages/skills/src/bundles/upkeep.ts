// Keeps the stored bundles to those that a skill, or an earlier version that can be brought back, refers to.

import type { ToolSet } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import type { Skill } from "../skill.ts";
import type { SkillSnapshot } from "../snapshot.ts";
import { type BundleReference, bundlesIn } from "./reference.ts";
import type { Bundles } from "./store.ts";

/** The files of an agent's skills. */
export interface SkillFiles {
  bundles(): Promise<Bundles>;
  /** The agent's tool packs, which may offer Blossom and a folder for the shell. */
  packs(): Promise<ToolSet[]>;
  /** Says where those come from. They are made after the skills. */
  usePacks(packs: () => Promise<ToolSet[]>): void;
}

interface Upkeep extends SkillFiles {
  /** Makes a change to the skills called `d`, and deletes the bundles that it leaves unused. */
  changing(d: string, change: () => Promise<void>): Promise<void>;
}

export const loadBundleCode = (): Promise<typeof import("./lazy.ts")> => import("./lazy.ts");

/** The name of the folder in which the shell finds a skill's files. Other files get another folder. */
export const folderName = (d: string, { sha256 }: BundleReference): string =>
  `${d.replace(/[^\w-]+/g, "_")}-${sha256.slice(0, 8)}`;

export function createUpkeep(
  host: Host,
  snapshot: () => Promise<SkillSnapshot>,
  earlierTags: (d: string) => Promise<string[][]>,
): Upkeep {
  let packs: SkillFiles["packs"] = async () => [];
  let made: Bundles | undefined;
  async function bundles(): Promise<Bundles> {
    const { createBundles } = await loadBundleCode();
    made ??= createBundles(host, () => packs());
    return made;
  }
  const usedBy = async (skills: Skill[], d: string): Promise<BundleReference[]> =>
    bundlesIn([...skills.flatMap(({ body }) => body.tags), ...(await earlierTags(d))]);

  return {
    bundles,
    packs: () => packs(),
    usePacks(given) {
      packs = given;
    },
    async changing(d, change) {
      const before = await snapshot();
      const named = [...before.own, ...before.adopted].filter((skill) => skill.d === d);
      const held = await usedBy(named, d);
      await change();
      if (held.length === 0) return;
      const { own, adopted, isWhole } = await snapshot();
      if (!isWhole) return;
      const settled = new Set((await usedBy([...own, ...adopted], d)).map(({ sha256 }) => sha256));
      for (const reference of held) {
        if (!settled.has(reference.sha256)) await (await bundles()).drop(reference);
        settled.add(reference.sha256);
      }
      const folders = adopted.flatMap((skill) => (skill.files ? folderName(skill.d, skill.files) : []));
      for (const { skillFolders } of await packs()) await skillFolders?.keepOnly(folders);
    },
  };
}
