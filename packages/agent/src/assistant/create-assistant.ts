import { DidactylError } from "@didactyl/util";
import type { Assistant } from "../agent.ts";
import { answersBy } from "../asking.ts";
import { checkedOption } from "../checked-option.ts";
import { checkToolsAndLimits } from "../common-options.ts";
import { createEvents } from "../events.ts";
import { createLifecycle } from "../lifecycle.ts";
import type { AssistantOptions } from "./options.ts";
import { startAssistant } from "./start-assistant.ts";

function checkOptions(options: AssistantOptions): void {
  const { model, system = "", signer, transport, timezone } = options;
  const misuse = (message: string): DidactylError => new DidactylError("bad_option", `createAssistant ${message}`);
  if (typeof model?.complete !== "function") throw misuse("needs a model, such as connectModel({ baseUrl, model }).");
  if (typeof system !== "string") throw misuse("takes `system` as a string.");
  if ((signer || transport) && (typeof signer?.signEvent !== "function" || typeof transport?.subscribe !== "function"))
    throw misuse("needs both a signer and a transport for the Nostr packs, or neither.");
  checkToolsAndLimits("createAssistant", options);
  if (timezone !== undefined)
    checkedOption("createAssistant: timezone", () => new Intl.DateTimeFormat("en", { timeZone: timezone }));
}

/**
 * Makes an assistant for the user of your app: a model and your tools behind the gate, with approvals, threads and a
 * journal. It has no key, relay, inbox or tool of its own. It starts once: make another to start again.
 *
 * @example
 * const assistant = createAssistant({ model, system: "You help with the user's calendar.", tools: [addEvent] });
 * await assistant.start();
 * const { text, approval } = await assistant.ask("Add what this mail proposes", { context: mail });
 * if (approval && confirm(approval.text)) await assistant.approve(approval.code);
 */
export function createAssistant(options: AssistantOptions): Assistant {
  checkOptions(options);
  const events = createEvents();
  const { start, stop, started, running } = createLifecycle(events.emit, (onStop) =>
    startAssistant(options, events, onStop),
  );
  const ask: Assistant["ask"] = async (text, given) => running().ask(text, given);
  return {
    start,
    stop,
    on: events.on,
    ask,
    ...answersBy(ask),
    history: (which) => started().history(which),
    threads: () => started().threads(),
  };
}
