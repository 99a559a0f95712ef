// Paid credit, as the rest of the agent sees it. An agent that has never paid for a model loads no more than this.
import type { Purse } from "@didactyl/core";
import type { ModelFetch } from "@didactyl/core/models";
import { DidactylError, messageOf } from "@didactyl/util";
import type { Agent } from "../agent.ts";
import { lazily } from "../lazily.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import type { CreditCommands } from "./commands.ts";
import type { CreditParts } from "./credit.ts";
import { ACCOUNTS, UNFINISHED } from "./names.ts";

/** The parts that are made after the models. */
interface LaterParts extends Pick<CreditParts, "notify"> {
  toolbox: Toolbox;
}

interface Parts extends Omit<CreditParts, "notify" | "purse" | "fetch"> {
  /** For addresses that others chose. */
  guardedFetch?: typeof fetch;
  modelFetch?: ModelFetch;
}

export interface CreditOnDemand extends Pick<Agent, "listProviders"> {
  /** Call it once, before any run starts. */
  connect(later: LaterParts): void;
  /** The `fetch` of the models while `llm.pay` is set. */
  fetch: ModelFetch;
  /** Why the last request had no credit, and how to give it some. */
  explain(): Promise<string>;
  commands(): Promise<CreditCommands>;
  /** Call it on becoming active, and after a change to the settings. */
  sync(): void;
}

export function createCreditOnDemand(parts: Parts): CreditOnDemand {
  const { network, records, settingsStore } = parts;
  const direct: ModelFetch = parts.modelFetch ?? ((...request) => fetch(...request));
  let later: LaterParts | undefined;

  async function purse(): Promise<Purse> {
    await later?.toolbox.load();
    const open = later?.toolbox.packs.find((pack) => pack.purse)?.purse;
    if (!open) throw new DidactylError("no_wallet", "I have no wallet, as my tools are off or lack the wallet's pack.");
    return open();
  }
  const notify: LaterParts["notify"] = async (...notice) => later?.notify(...notice);
  const load = lazily(async () =>
    (await import("./credit.ts")).createCredit({ ...parts, fetch: direct, purse, notify }),
  );

  const listProviders: Agent["listProviders"] = async (address) => {
    const { findPaidProviders, paidProviderAt } = await import("./providers.ts");
    const { transport, directory, clock } = network;
    // The admin's own address may be a private one, as `llm.base_url` may.
    if (address) return [await paidProviderAt(address, { fetch: direct, clock })];
    return findPaidProviders(transport, directory.searched(), { fetch: parts.guardedFetch ?? direct, clock });
  };

  async function sync(): Promise<void> {
    const hasWork = records.names(ACCOUNTS).length > 0 || (await network.storage.list(UNFINISHED, { limit: 1 })).length;
    if (hasWork) (await load()).tidyUp();
  }

  return {
    listProviders,
    connect(given) {
      later = given;
    },
    fetch: async (url, init) => (await import("./paid-fetch.ts")).paidFetch(await load(), direct, url, init),
    explain: async () => (await load()).explain(),
    commands: async () =>
      (await import("./commands.ts")).creditCommands({
        ...parts,
        settingsStore,
        credit: await load(),
        purse,
        listProviders,
      }),
    sync: () => void sync().catch((error) => network.stopping.aborted || network.warn("credit", messageOf(error))),
  };
}
