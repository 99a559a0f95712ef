// The record of shared-spending.ts, for the rest of the agent. An agent that spends nothing loads no more than this.
import { identifierOf, RECORD, type Records, type Store } from "@didactyl/nostr";
import { messageOf } from "@didactyl/util";
import { lazily } from "../lazily.ts";
import type { Uses } from "../services.ts";
import type { SharedSpending } from "./shared-spending.ts";

export const SPENDING = "didactyl/spending";

interface Parts extends Uses<"clock" | "timezone" | "warn"> {
  store: Store;
  records: Records;
  runtime: string;
}

export function watchSpending(parts: Parts): SharedSpending {
  let loaded: SharedSpending | undefined;
  const load = lazily(async () => {
    loaded = (await import("./shared-spending.ts")).createSharedSpending(parts);
    return loaded;
  });
  const reload = async (): Promise<void> =>
    parts.records.names(SPENDING).length > 0 ? (await load()).reload() : undefined;
  const follow = (): void => void reload().catch((error) => parts.warn("budget", messageOf(error)));
  parts.store.onChange((event) => event.kind === RECORD && identifierOf(event) === SPENDING && follow());
  follow();
  return {
    reload,
    elsewhere: (on) => loaded?.elsewhere(on) ?? 0,
    add: async (...entry) => (await load()).add(...entry),
  };
}
