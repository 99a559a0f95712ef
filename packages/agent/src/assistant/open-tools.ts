import type { Tool } from "@didactyl/core";
import { DidactylError, memoryStorage, systemClock, type Warn } from "@didactyl/util";
import { createEvents } from "../events.ts";
import { createLifecycle } from "../lifecycle.ts";
import { createSecrets } from "../settings/secrets.ts";
import { openToolbox } from "../tools/toolbox.ts";
import type { AssistantOptions } from "./options.ts";

export interface OpenToolsOptions extends Omit<AssistantOptions, "model" | "system" | "tools" | "limits"> {
  /** Hears of what went wrong outside a call, such as a relay that refused an event. */
  warn?: Warn;
}

export interface OpenTools {
  tools: Tool[];
  /** By name or alias. Throws if there is no such tool. */
  find(name: string): Tool;
  /** Stops the packs, and closes the transport if a call has opened it. */
  stop(): Promise<void>;
}

/**
 * Opens packs without an agent, so that their tools can go to `runWithTools`, `toAiSdkTools` or `runTool`. As in an
 * assistant, nothing is asked of the signer or the relays before one of the tools is called.
 *
 * @example
 * const { tools, stop } = await openTools([nostrTools()], { signer, transport });
 */
export async function openTools(
  given: NonNullable<AssistantOptions["tools"]>,
  options: OpenToolsOptions = {},
): Promise<OpenTools> {
  const { clock = systemClock, storage = memoryStorage() } = options;
  const { redact } = createSecrets(options.secrets ?? []);
  const warn: Warn = (code, message) => options.warn?.(code, redact(message));
  const timezone = (): string => options.timezone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone;
  const events = createEvents();
  events.on("warning", ({ code, message }) => warn(code, message));

  const { start, started, stop } = createLifecycle(events.emit, async (onStop) => {
    const lifetime = new AbortController();
    onStop(() => lifetime.abort());
    const { hostPacks } = await import("./packs.ts");
    const host = hostPacks({ storage, clock, warn, redact, timezone, stopping: lifetime.signal }, options, onStop);
    const toolbox = await openToolbox({ tools: given, offer: "all" }, events.emit, host.open);
    onStop(() => Promise.all(toolbox.packs.map(async (pack) => pack.stop?.())));
    await toolbox.load();
    return toolbox.registry;
  });
  await start();
  const registry = started();

  function find(name: string): Tool {
    const tool = registry.find(name);
    if (tool) return tool;
    throw new DidactylError("bad_tool", `None of these tools is called ${name}.`);
  }
  return { tools: registry.all(), find, stop };
}
