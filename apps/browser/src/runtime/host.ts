import {
  type Agent,
  type AgentEvents,
  createAgent,
  relayPool,
  type SettingsChange,
  type ToolPack,
} from "@didactyl/agent";
import { cashuTools } from "@didactyl/tools-cashu";
import { DidactylError, keyedQueue } from "@didactyl/util";
import type { Login } from "../session.ts";
import { createClicks } from "./clicks.ts";
import { workerClock } from "./clock.ts";
import { modelFetch, outsideFetch } from "./fetch.ts";
import type { Folder } from "./folder.ts";
import { withinSigner } from "./limitations.ts";
import { keepLocally, localSettings } from "./local-settings.ts";
import type { AgentEvent, Hosted, Report, Snapshot } from "./tabs/protocol.ts";

export interface Start {
  relays: string[];
  lookupRelays: string[];
  newKey?: boolean;
}

const EVENTS = Object.keys({
  ...{ message: 0, text: 0, call: 0, result: 0, outcome: 0 },
  ...{ firing: 0, notice: 0, change: 0, relay: 0, warning: 0 },
} satisfies Record<keyof AgentEvents, 0>) as (keyof AgentEvents)[];

const clock = workerClock();

function onDemand(load: () => Promise<ToolPack>): ToolPack {
  return (host) => ({ tools: [], onDemand: async () => (await load())(host) });
}

/** Composes the agent of a login, and starts it in this tab. */
export async function hostAgent(
  login: Login,
  start: Start,
  folder: Folder | undefined,
  report: Report,
): Promise<Hosted> {
  const { signer, storage } = login;
  const isReadOnly = login.method === "read-only";
  const clicks = createClicks(report);
  const changes = keyedQueue();

  async function launch(): Promise<Agent> {
    const made: Agent = createAgent({
      signer,
      storage,
      clock,
      modelFetch,
      fetch: outsideFetch(() => {
        const { blossom, wallet } = made.settings();
        return [...(blossom?.servers ?? []), ...(wallet?.mints ?? [])];
      }),
      transport: relayPool(start.relays, { clock }),
      lookupRelays: start.lookupRelays,
      newKey: start.newKey,
      settings: await localSettings(storage),
      // The wallet has payments to finish before any run, and loads its own code on demand.
      tools: [
        onDemand(async () => withinSigner((await import("@didactyl/tools-nostr")).nostrTools())),
        onDemand(async () => (await import("./tools/pack.ts")).browserTools(clicks, folder)),
        onDemand(async () => (await import("./tools/blossom.ts")).pageBlossomTools(folder)),
        withinSigner(cashuTools()),
      ],
      announce: true,
      runtimeName: "page",
      role: isReadOnly ? "viewer" : "shared",
    });
    for (const name of EVENTS)
      made.on(name, (event: unknown) => isExpected(name, event) || report([name, event] as AgentEvent));
    await made.start();
    return made;
  }

  /** Without NIP-44 the settings can never be stored, which `limitations` has said once. */
  const isExpected = (name: string, event: unknown): boolean =>
    name === "warning" && !signer.nip44 && /Storing the settings/.test(JSON.stringify(event));

  let agent = await launch();
  /** Calls wait out a restart. Until it is over, the getters read the stopped agent. */
  let current = Promise.resolve(agent);

  async function configure(change: SettingsChange): Promise<void> {
    try {
      return await (await current).configure(change);
    } catch (error) {
      const canBeLocal = error instanceof DidactylError && ["no_cipher", "relay_silent"].includes(error.code);
      if (!canBeLocal || isReadOnly) throw error;
    }
    await keepLocally(storage, change);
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
      clicks: clicks.wanted(),
    }),
    calls: {
      ask: async (text) => (await current).ask(text),
      call: async (tool, input) => (await current).call(tool, input),
      command: async (line) => (await current).command(line),
      preview: async (text, skill) => (await current).preview(text, skill),
      tools: async () => (await current).tools(),
      takeOver: async () => (await current).takeOver(),
      stop: async () => (await current).stop(),
      configure: (change) => changes.run("", () => configure(change)),
      settleClick: async (id, result) => clicks.settle(id, result),
    },
  };
}
