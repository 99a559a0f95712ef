import { type Registry, type ToolSet, toolRegistry } from "@didactyl/core";
import type { Host, Records, Store } from "@didactyl/nostr";
import { storageCorner } from "@didactyl/util";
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

/** Opens the packs, and gathers their tools with the agent's own. `packs` grows as those on demand load. */
export async function openToolbox(
  base: Base,
  host: Host,
  models: Models,
  { tools = [], offer = "core" }: AgentOptions,
  builtIn: ((registry: Registry) => Promise<ToolSet>)[],
): Promise<{ toolbox: Toolbox; packs: ToolSet[] }> {
  const packs: ToolSet[] = [];
  const waiting: NonNullable<ToolSet["onDemand"]>[] = [];
  let loading: Promise<void> | undefined;
  const toolbox: Toolbox = {
    registry: toolRegistry(),
    groups: new Map(),
    offer: offer === "all" ? "all" : "core",
    isWhole: () => waiting.length === 0,
    async load() {
      if (waiting.length === 0) return;
      loading ??= loadWaiting()
        .then(() => base.emit("change", { what: "skills" }))
        .finally(() => {
          loading = undefined;
        });
      await loading;
    },
  };

  function add(pack: ToolSet): void {
    toolbox.registry.add(pack.tools);
    packs.push(pack);
    pack.later?.(toolbox.registry.add);
    if (pack.onDemand) waiting.push(pack.onDemand);
    for (const [name, line] of Object.entries(pack.groups ?? {})) {
      toolbox.groups.set(name, [toolbox.groups.get(name), line].filter(Boolean).join(", "));
    }
  }

  async function loadWaiting(): Promise<void> {
    for (let next = waiting[0]; next; next = waiting[0]) {
      add(await next());
      waiting.shift();
    }
  }

  if (offer === "none") return { toolbox, packs };
  add({
    tools: [...selfTools(base, toolbox), ...modelTools(base, models)],
    groups: { self: "identity, version", settings: "model" },
  });
  const given: ToolSet[] = await Promise.all(
    tools.map((each) => (typeof each === "function" ? each(host) : { tools: [each] })),
  );
  waiting.push(...builtIn.map((open) => () => open(toolbox.registry)));
  // Our own tools wait only if the app's do, so that `tools()` is otherwise whole from the start.
  if (!given.some((pack) => pack.onDemand)) await loadWaiting();
  for (const pack of given) add(pack);
  return { toolbox, packs };
}
