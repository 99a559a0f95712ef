// What a skill keeps between its runs: a text of its own (saved-state.ts), and the page that it watches (page-watch.ts).
import type { Network, Records } from "@didactyl/nostr";
import type { Skills } from "@didactyl/skills";
import type { Journal } from "../runs/journal.ts";
import type { Notices } from "../runs/notices.ts";
import type { Uses } from "../services.ts";
import type { Firings } from "./firings.ts";
import { keptUnder } from "./kept-under.ts";
import { createPageWatch, type PageWatch } from "./page-watch.ts";
import { createSavedState, type SavedState } from "./saved-state.ts";

export interface ExtrasParts extends Uses<"redact">, Pick<Notices, "notify"> {
  network: Network;
  records: Records;
  journal: Journal;
  skills: Skills;
  firings: Pick<Firings, "fire" | "inHand">;
  isActive(): boolean;
}

export interface Extras {
  state: SavedState;
  watch: PageWatch;
  /** Erases what the skills at these addresses kept, and takes a first look at the pages of new watches. */
  sync(gone: string[]): Promise<void>;
}

export function createExtras(parts: ExtrasParts): Extras {
  const { network, records, skills } = parts;
  const watch = createPageWatch(parts);
  return {
    watch,
    state: createSavedState(parts),
    async sync(gone) {
      const inUse = skills.peek().listed.map(keptUnder);
      for (const prefix of gone.map(keptUnder).filter((each) => !inUse.includes(each))) {
        const rows = await network.storage.list(prefix);
        await network.storage.write(Object.fromEntries(rows.map(([key]) => [key, undefined])));
        for (const name of records.names(prefix)) await records.edit(name, () => "", { background: true });
      }
      if (parts.isActive()) await watch.lookAtNew();
    },
  };
}
