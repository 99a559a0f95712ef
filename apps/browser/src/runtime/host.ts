import {
  type Agent,
  type AgentEvents,
  createAgent,
  relayPool,
  type SettingsChange,
  type ToolPack,
} from "@didactyl/agent";
import { codeOf, keyedQueue } from "@didactyl/util";
import type { Login } from "../session.ts";
import { createClicks } from "./clicks.ts";
import { workerClock } from "./clock.ts";
import { guardedFetch, modelFetch } from "./fetch.ts";
import type { Folder } from "./folder.ts";
import { withinSigner } from "./limitations.ts";
import { localSettings, saveLocally } from "./local-settings.ts";
import type { AgentEvent, Hosted, Report, Snapshot } from "./tabs/protocol.ts";
import { walletPack } from "./tools/wallet-pack.ts";

export interface StartOptions {
  relays: string[];
  lookupRelays: string[];
  newKey?: boolean;
}

/** The names of all of the agent's events. `satisfies` makes the compiler report one that is missing. */
const EVENTS = Object.keys({
  message: 0,
  text: 0,
  call: 0,
  result: 0,
  outcome: 0,
  firing: 0,
  notice: 0,
  role: 0,
  change: 0,
  relay: 0,
  warning: 0,
} satisfies Record<keyof AgentEvents, 0>) as (keyof AgentEvents)[];

const clock = workerClock();

function onDemand(load: () => Promise<ToolPack>): ToolPack {
  return (host) => ({ tools: [], onDemand: async () => (await load())(host) });
}

/** Composes the agent of a login, and starts it in this tab. */
export async function hostAgent(
  login: Login,
  start: StartOptions,
  folder: Folder | undefined,
  report: Report,
): Promise<Hosted> {
  const { signer, storage } = login;
  const isReadOnly = login.method === "read-only";
  const clicks = createClicks(report);
  const changes = keyedQueue();

  /** Without NIP-44 every attempt to store the settings warns. The page's list of limitations already says so. */
  const isExpected = (name: string, event: unknown): boolean =>
    name === "warning" && !signer.nip44 && /Storing the settings/.test(JSON.stringify(event));

  async function launch(): Promise<Agent> {
    const made: Agent = createAgent({
      signer,
      storage,
      clock,
      modelFetch,
      fetch: guardedFetch(() => {
        const { blossom, wallet } = made.settings();
        return [...(blossom?.servers ?? []), ...(wallet?.mints ?? [])];
      }),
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
      runtimeName: "page",
      mayVanish: true,
      keepDecrypted: login.method === "bunker",
      role: isReadOnly ? "viewer" : "shared",
    });
    for (const name of EVENTS)
      made.on(name, (event: unknown) => isExpected(name, event) || report([name, event] as AgentEvent));
    await made.start();
    return made;
  }

  let agent = await launch();
  /**
   * Calls await this, so they wait during a restart. The getters cannot wait, and read the stopped `agent` meanwhile.
   */
  let current = Promise.resolve(agent);

  /** If the relays cannot store a change, it is saved in this browser and the agent is restarted with it. */
  async function configure(change: SettingsChange): Promise<void> {
    try {
      return await (await current).configure(change);
    } catch (error) {
      const canBeLocal = ["no_cipher", "relay_silent"].includes(codeOf(error) ?? "");
      if (!canBeLocal || isReadOnly) throw error;
    }
    await saveLocally(storage, change);
    current = agent.stop().then(launch);
    agent = await current;
    report(["change", { what: "settings" }]);
  }

  return {
    snapshot: (): Snapshot => ({
      get status() {
        return agent.status();
      },
      get settings() {
        return agent.settings();
      },
      get skills() {
        return agent.skills();
      },
      get firings() {
        return agent.firings();
      },
      get history() {
        return agent.history();
      },
      clicks: clicks.pending(),
    }),
    calls: {
      ask: async (text, options) => (await current).ask(text, options),
      tryModel: async (llm) => (await current).tryModel(llm),
      listModels: async (llm) => (await current).listModels(llm),
      call: async (tool, input) => (await current).call(tool, input),
      command: async (line) => (await current).command(line),
      preview: async (text, skill) => (await current).preview(text, skill),
      tools: async () => (await current).tools(),
      takeOver: async () => (await current).takeOver(),
      handBack: async () => (await current).handBack(),
      stop: async () => (await current).stop(),
      configure: (change) => changes.run("", () => configure(change)),
      settleClick: async (id, result) => clicks.settle(id, result),
    },
  };
}
