import { type Registry, type ToolSet, toolRegistry } from "@didactyl/core";
import { type Host, type Records, type Store, storageCorner } from "@didactyl/nostr";
import type { AgentOptions } from "../agent.ts";
import type { Base } from "../base.ts";
import type { Messenger } from "../messenger.ts";
import type { Models } from "../models.ts";
import type { Toolbox } from "../run/offer.ts";
import { modelTools } from "./model.ts";
import { selfTools } from "./self.ts";

export interface HostParts {
  store: Store;
  records: Records;
  messenger: Messenger;
  isActive(): boolean;
}

export function hostFor(base: Base, { store, records, messenger, isActive }: HostParts, options: AgentOptions): Host {
  const { pubkey, signer, transport, clock, curve, warn, stopping, directory, outbox, people, settings } = base;
  return {
    ...{ pubkey, signer, transport, clock, curve, warn, stopping, directory, store, records, isActive },
    admin: () => people.admins()[0],
    isAdmin: (key) => people.tierOf(key) === "admin",
    send: async (parcels) => (await outbox.add(parcels)).report(),
    compose: messenger.compose,
    fetch: options.fetch ?? ((...request) => fetch(...request)),
    storage: (name) => storageCorner(base.storage, `pack/${name}/`),
    settings: () => ({
      timezone: base.timezone(),
      blossomServers: settings().blossom?.servers ?? [],
      mints: settings().wallet?.mints ?? [],
    }),
  };
}

/** Opens the packs, and gathers their tools with the agent's own. */
export async function openToolbox(
  base: Base,
  host: Host,
  models: Models,
  { tools = [], offer = "core" }: AgentOptions,
  builtIn: (registry: Registry) => ToolSet[],
): Promise<{ toolbox: Toolbox; packs: ToolSet[] }> {
  const toolbox: Toolbox = { registry: toolRegistry(), groups: new Map(), offer: offer === "all" ? "all" : "core" };
  if (offer === "none") return { toolbox, packs: [] };
  const own: ToolSet = {
    tools: [...selfTools(base, toolbox), ...modelTools(base, models)],
    groups: { self: "identity, version", settings: "model" },
  };
  const packs = [
    own,
    ...builtIn(toolbox.registry),
    ...(await Promise.all(tools.map((each) => (typeof each === "function" ? each(host) : { tools: [each] })))),
  ];
  for (const pack of packs) {
    toolbox.registry.add(pack.tools);
    pack.later?.(toolbox.registry.add);
    for (const [name, line] of Object.entries(pack.groups ?? {})) {
      toolbox.groups.set(name, [toolbox.groups.get(name), line].filter(Boolean).join(", "));
    }
  }
  return { toolbox, packs };
}
