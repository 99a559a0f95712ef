// Paid credit, as the rest of the agent sees it. An agent that has never paid for a model loads no more than this.
import { messageOf } from "@didactyl/util";
import { lazily } from "../lazily.ts";
import { ACCOUNTS, UNFINISHED } from "./names.ts";
import type { OpenCredit, OpeningParts } from "./open.ts";

/** The parts that are made after the models. */
type LaterParts = Pick<OpeningParts, "notify" | "toolbox">;

export interface CreditOnDemand {
  /** Call it once. `load` waits for it. */
  connect(later: LaterParts): void;
  load(): Promise<OpenCredit>;
  /** Call it on becoming active, and after a change to the settings. */
  sync(): void;
}

export function createCreditOnDemand(parts: Omit<OpeningParts, keyof LaterParts>): CreditOnDemand {
  const { storage, stopping, warn } = parts.network;
  let connect: CreditOnDemand["connect"] = () => {};
  const later = new Promise<LaterParts>((resolve) => {
    connect = resolve;
  });
  const load = lazily(async () => (await import("./open.ts")).openCredit({ ...parts, ...(await later) }));

  async function sync(): Promise<void> {
    const hasWork = parts.records.names(ACCOUNTS).length || (await storage.list(UNFINISHED, { limit: 1 })).length;
    if (hasWork) (await load()).tidyUp();
  }
  return {
    connect,
    load,
    sync: () => void sync().catch((error) => stopping.aborted || warn("credit", messageOf(error))),
  };
}
