import { type Agent, createAgent } from "@didactyl/agent";
import type { Transport } from "@didactyl/nostr";
import type { Signer } from "@didactyl/signer-interface";
import { DidactylError, type LocalStorage, memoryStorage, systemClock, within } from "@didactyl/util";
import type { LoadedConfig } from "../config/load.ts";
import { curve } from "../curve.ts";

/** Rejects with `message` if `work` takes over `ms`. */
export async function withTimeout<Value extends object>(
  ms: number,
  message: string,
  work: Promise<Value>,
): Promise<Value> {
  const value = await within(systemClock, ms, work);
  if (!value) throw new DidactylError("timeout", message);
  return value;
}

export interface ObserveOptions {
  loaded: LoadedConfig;
  signer: Signer;
  storage: LocalStorage;
  transport: Transport;
}

/**
 * Shows a home's agent as a start would find it, and changes nothing: it works on a copy of the storage, takes no
 * messages, and cannot publish, so the outbox and changed settings stay where they are.
 */
export async function observe<Value>(
  { loaded: { settings, overrides }, signer, storage, transport }: ObserveOptions,
  read: (agent: Agent) => Value | Promise<Value>,
): Promise<Value> {
  const copy = memoryStorage();
  await copy.write(Object.fromEntries(await storage.list("")));
  const publish: Transport["publish"] = async (_, { relays = transport.status().map(({ url }) => url) } = {}) => ({
    answered: [],
    failed: relays.map((relay) => ({ relay, reason: "only looking", temporary: true })),
  });
  const agent = createAgent({
    signer,
    settings,
    overrides,
    curve,
    transport: { ...transport, publish },
    storage: copy,
    role: "viewer",
    announce: true,
  });
  try {
    await agent.start();
    return await read(agent);
  } finally {
    void agent.stop();
  }
}
