// Gives an assistant's packs a host that has not touched the signer or the relays. It does so when one of their tools
// is first called. Until then, what needs the key only stands ready, and throws if it is used.
import type { Tool, ToolSet } from "@didactyl/core";
import { composeMessage, type Host, type Network, type Records, type Store } from "@didactyl/nostr";
import { createListeners, DidactylError } from "@didactyl/util";
import type { ToolPack } from "../agent.ts";
import { lazily } from "../lazily.ts";
import type { OnStop } from "../lifecycle.ts";
import type { Uses } from "../services.ts";
import { createHost } from "../tools/host.ts";
import { type Guest, openGuest } from "./guest.ts";
import type { AssistantOptions } from "./options.ts";
import { onlyTheUser } from "./stand-ins.ts";

const NO_SIGNER = "A pack uses Nostr, so give createAssistant or openTools a signer and a transport.";
const TOO_EARLY = "In an assistant, a pack can use the key and the relays only from within a tool's `effect` or `run`.";

export interface Packs {
  open(pack: ToolPack): Promise<ToolSet>;
  /** Undefined until a call has needed it. */
  network(): Network | undefined;
}

/** Stands for an object of methods that is not there yet. */
function forwarding<Target extends object>(target: () => Target, own: Partial<Target> = {}): Target {
  const forward =
    (name: PropertyKey) =>
    (...input: unknown[]): unknown =>
      (Reflect.get(target(), name) as (...given: unknown[]) => unknown)(...input);
  return new Proxy(own as Target, {
    get: (given, name) => Reflect.get(given, name) ?? (name === "then" ? undefined : forward(name)),
  });
}

/** The pack with `first` ahead of all that it can be asked to do, and without what it would add to a prompt. */
function preceded(first: () => Promise<unknown>, pack: ToolSet): ToolSet {
  const after =
    <Input extends unknown[], Value>(work: (...input: Input) => Value | Promise<Value>) =>
    (...input: Input): Promise<Value> =>
      first().then(() => work(...input));
  function wrapped(tool: Tool): Tool {
    const own: Tool = {
      ...tool,
      effect: typeof tool.effect === "function" ? after(tool.effect.bind(tool)) : tool.effect,
      run: after((input, call) => {
        // The signer may have taken until after a stop or the time limit.
        call.signal.throwIfAborted();
        return tool.run(input, call);
      }),
    };
    // A tool may be an instance of a class, whose methods a copy would lack.
    return Object.setPrototypeOf(own, tool);
  }
  const { commands = {}, later, onDemand, markedFilesRead, prepareArguments } = pack;
  return {
    markedFilesRead,
    prepareArguments,
    tools: pack.tools.map(wrapped),
    commands: Object.fromEntries(
      Object.entries(commands).map(([name, { help, run }]) => [name, { help, run: after(run) }]),
    ),
    later: later && ((add) => later((tools, dropped) => add(tools.map(wrapped), dropped))),
    onDemand: onDemand && (async () => preceded(first, await onDemand())),
    stop: () => pack.stop?.(),
  };
}

export function hostPacks(
  {
    storage,
    clock,
    warn,
    stopping,
    redact,
    timezone,
  }: Uses<"storage" | "clock" | "warn" | "stopping" | "redact" | "timezone">,
  { signer, transport, curve, lookupRelays, fetch }: Omit<AssistantOptions, "model">,
  onStop: OnStop,
): Packs {
  let guest: Guest | undefined;
  const changed = createListeners<Parameters<Parameters<Store["onChange"]>[0]>>();
  const connect = lazily(async () => {
    if (!signer || !transport) return;
    guest = await openGuest({ signer, transport, storage, clock, curve, lookupRelays, warn }, stopping);
    guest.store.onChange(changed.emit);
  });
  onStop(() => guest?.network.close());

  function needed<Value>(value: Value | undefined): Value {
    if (value) return value;
    throw new DidactylError("bad_option", signer ? TOO_EARLY : NO_SIGNER);
  }
  const network = (): Network => needed(guest).network;
  const records = (): Records => needed(guest).records;

  const compose: Host["compose"] = async (draft) => {
    const lists = draft.protocol
      ? undefined
      : await network()
          .directory.listsOf(draft.to)
          .catch(() => undefined);
    const protocol = draft.protocol ?? (signer?.nip44 && (!signer.nip04 || lists?.inbox.length) ? "nip17" : "nip04");
    return composeMessage(network(), { ...draft, protocol, text: redact(draft.text) });
  };
  const standing = { storage, clock, curve, warn, stopping };
  const host = createHost({
    // The key, the signer and the transport are added below, as getters.
    network: {
      ...standing,
      directory: forwarding(() => network().directory),
      outbox: forwarding(() => network().outbox),
    } as Network,
    store: forwarding<Store>(() => needed(guest).store, { onChange: changed.add }),
    records: forwarding(records, { json: (d, schema) => forwarding(() => records().json(d, schema)) }),
    people: onlyTheUser(() => guest?.network.pubkey),
    settings: () => ({}),
    // So that a pack starts nothing by itself.
    isActive: () => false,
    ...{ timezone, compose, fetch },
  });
  Object.defineProperties(host, {
    pubkey: { get: () => network().pubkey, enumerable: true },
    signer: { get: () => needed(signer), enumerable: true },
    transport: { get: () => needed(transport), enumerable: true },
  });

  return { open: async (pack) => preceded(connect, await pack(host)), network: () => guest?.network };
}
