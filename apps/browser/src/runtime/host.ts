import { type Agent, createAgent, relayPool, type SettingsChange, type ToolPack } from "@didactyl/agent";
import { type Clock, codeOf, keyedQueue } from "@didactyl/util";
import type { Login } from "../session.ts";
import { createClicks } from "./clicks.ts";
import { workerClock } from "./clock.ts";
import type { Folder } from "./folder.ts";
import { withinSigner } from "./limitations.ts";
import { localSettings, saveLocally } from "./local-settings.ts";
import { type PageAgent, replaceable } from "./replaceable.ts";
import { walletPack } from "./tools/wallet-pack.ts";

export interface StartOptions {
  relays: string[];
  lookupRelays: string[];
  newKey?: boolean;
}

const clock = workerClock();

function onDemand(load: () => Promise<ToolPack>): ToolPack {
  return (host) => ({ tools: [], onDemand: async () => (await load())(host) });
}

/** Composes the agent of a login, and starts it in this tab. */
export async function hostAgent(
  login: Login,
  start: StartOptions,
  folder: Folder | undefined,
  onChange: () => void,
): Promise<{ agent: PageAgent; clock: Clock }> {
  const { signer, storage } = login;
  const isReadOnly = login.method === "read-only";
  const clicks = createClicks(onChange);
  const changes = keyedQueue();

  /** Without NIP-44 every attempt to store the settings warns. The page's list of limitations already says so. */
  const isExpected = (name: string, event: unknown): boolean =>
    name === "warning" && !signer.nip44 && /Storing the settings/.test(JSON.stringify(event));

  async function launch(): Promise<PageAgent> {
    function configured(): string[] {
      const { blossom, wallet } = made.settings();
      return [...(blossom?.servers ?? []), ...(wallet?.mints ?? [])];
    }
    const made: Agent = createAgent({
      signer,
      storage,
      clock,
      modelFetch: async (input, init) => (await import("./fetch.ts")).modelFetch(input, init),
      fetch: async (input, init) => (await import("./fetch.ts")).guardedFetch(configured)(input, init),
      transport: relayPool(start.relays, { clock }),
      lookupRelays: start.lookupRelays,
      newKey: start.newKey,
      settings: await localSettings(storage),
      tools: [
        walletPack((listener) => made.on("change", ({ what }) => what === "settings" && listener())),
        onDemand(async () => withinSigner((await import("@didactyl/tools-nostr")).nostrTools())),
        onDemand(async () => (await import("./tools/pack.ts")).browserTools(clicks, folder)),
        onDemand(async () => (await import("./tools/blossom.ts")).pageBlossomTools(folder)),
      ],
      announce: true,
      // An extension holds the key that its user signs in with everywhere.
      profile: login.method === "extension" ? undefined : { name: "Didactyl", mayBePersonal: true },
      remote: !isReadOnly,
      runtimeName: "page",
      mayVanish: true,
      keepDecrypted: login.method === "bunker",
      role: isReadOnly ? "viewer" : "shared",
    });
    await made.start();
    return {
      ...made,
      on: (name, listener) => made.on(name, ((event: never) => isExpected(name, event) || listener(event)) as never),
      clicks: clicks.pending,
      settleClick: async (id, result) => clicks.settle(id, result),
    };
  }

  const { agent, replace } = replaceable(await launch());

  /** If the relays cannot store a change, it is saved in this browser and the agent is restarted with it. */
  async function configure(change: SettingsChange): Promise<void> {
    try {
      return await agent.configure(change);
    } catch (error) {
      const canBeLocal = ["no_cipher", "relay_silent"].includes(codeOf(error) ?? "");
      if (!canBeLocal || isReadOnly) throw error;
    }
    await saveLocally(storage, change);
    await replace(agent.stop().then(launch));
    onChange();
  }

  return { clock, agent: { ...agent, configure: (change) => changes.run("", () => configure(change)) } };
}
