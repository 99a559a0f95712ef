// Makes the parts of paid credit, once one of them is needed.
import type { Purse } from "@didactyl/core";
import type { ModelFetch } from "@didactyl/core/models";
import { DidactylError } from "@didactyl/util";
import type { Agent } from "../agent.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { type CreditCommands, creditCommands } from "./commands.ts";
import { type Credit, type CreditParts, createCredit } from "./credit.ts";
import { paidFetch } from "./paid-fetch.ts";
import { findPaidProviders, paidProviderAt } from "./providers.ts";

export interface OpeningParts extends Omit<CreditParts, "purse" | "fetch"> {
  toolbox: Toolbox;
  /** For addresses that others chose. */
  fetch?: typeof fetch;
  modelFetch?: ModelFetch;
}

export interface OpenCredit extends Pick<Credit, "explain" | "tidyUp">, Pick<Agent, "listProviders"> {
  /** The `fetch` of the models while `llm.pay` is set. */
  fetch: ModelFetch;
  commands: CreditCommands;
}

export function openCredit({ toolbox, fetch: guarded, modelFetch, ...parts }: OpeningParts): OpenCredit {
  const { transport, directory, clock } = parts.network;
  const direct: ModelFetch = modelFetch ?? ((...request) => fetch(...request));

  async function purse(): Promise<Purse> {
    await toolbox.load();
    const open = toolbox.packs.find((pack) => pack.purse)?.purse;
    if (!open) throw new DidactylError("no_wallet", "I have no wallet, as my tools are off or lack the wallet's pack.");
    return open();
  }

  // The admin's own address may be a private one, as `llm.base_url` may.
  const listProviders: Agent["listProviders"] = async (address) =>
    address
      ? [await paidProviderAt(address, { fetch: direct, clock })]
      : findPaidProviders(transport, directory.searched(), { fetch: guarded ?? direct, clock });

  const credit = createCredit({ ...parts, fetch: direct, purse });
  return {
    listProviders,
    explain: credit.explain,
    tidyUp: credit.tidyUp,
    fetch: (url, init) => paidFetch(credit, direct, url, init),
    commands: creditCommands({ ...parts, credit, purse, listProviders }),
  };
}
