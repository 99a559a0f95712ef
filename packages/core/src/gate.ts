// The gate decides whether a tool call runs, waits for the admin's approval, or is refused. It is the defence against
// prompt injection, so it never reads what the model says. It looks at three things:
//
// - who the run acts for: the admin, a contact, or nobody who is present (`unattended`);
// - what the run has read: `foreign` text, which may hold an attacker's instructions, and `private` data;
// - what the call would do: its effect, the addresses that it reaches, its recipients and its cost.
//
// Contacts may only read what is public, and an unattended run may use only the tools that its skills grant. Once a run
// has read foreign text, it must ask before it changes the agent, spends, or reaches an address that it made up. It
// must also ask before it sends, with the exceptions in `decide`.

import { type Action, type Label, readsOf, type Tool } from "./tool.ts";

/** Who a run acts for, and what it has read. */
export interface GateContext {
  /** `unattended` is a schedule, a subscription, a webhook, a chain, a peer agent or a public audience. */
  origin: "admin" | "unattended" | "contact";
  labels: readonly Label[];
  /** Its model can see private data that a tool gave. If this is left out, the label `private` is taken to mean so. */
  sawPrivate?: boolean;
  /**
   * The tools that the run's skills allow. If it is left out, an unattended run may use no tool, and other runs are not
   * restricted by it.
   */
  grant?: readonly string[];
  /** The admin typed this very call as a slash command. */
  typed?: boolean;
  /** `send` tools that the admin allowed for the rest of the thread. */
  allowed?: readonly string[];
  /** Shell, file and fetch tools that the admin allowed for the rest of the run. */
  allowedInRun?: readonly string[];
  /** Tools that always ask in this run, and the reason to give. */
  mustAsk?: { tools: readonly string[]; reason: string };
  /** The sats that are left of today's spending cap. */
  satsLeft: number;
  /** Whether this exact URL was in the run's input or in a result. */
  wasGiven(url: string): boolean;
  /** Whether this key may be written to after foreign text: the admin's, or in most cases one that the admin typed. */
  isExpected(recipient: string): boolean;
}

/** @deprecated Use `GateContext`. */
export type Standing = GateContext;

/** `reason` goes into the question to the admin (`ask`) or into the error for the model (`refuse`). */
export type Decision = { verdict: "run" } | { verdict: "ask" | "refuse"; reason: string };

/** The part of a tool that the gate looks at. */
export type GatedTool = Pick<Tool, "name" | "reads" | "effect" | "oftenReadOnly">;

const RUN: Decision = { verdict: "run" };
const READ_FOREIGN = "this run has read text written by others";
const ask = (reason: string): Decision => ({ verdict: "ask", reason });

/**
 * The one place that says whether a call runs. It is a pure function of its arguments.
 *
 * @example
 * const decision = decide(tool, await actionOf(tool, input), {
 *   origin: "admin",
 *   labels: ["foreign"],
 *   satsLeft: 0,
 *   wasGiven: (url) => message.includes(url),
 *   isExpected: (key) => key === admin,
 * });
 * if (decision.verdict === "ask") console.log(`Approval needed: ${decision.reason}.`);
 */
export function decide(tool: GatedTool, action: Action, context: GateContext): Decision {
  if (context.typed && context.origin === "admin" && action.prepared === undefined) return RUN;
  const closed = whyClosed(tool, context, action);
  if (closed) return { verdict: "refuse", reason: closed };
  if (action.confirm) return ask(action.confirm);
  if (action.prepared !== undefined) return ask("the arguments do not show all that it does");
  if (context.mustAsk?.tools.includes(tool.name)) return ask(context.mustAsk.reason);

  if (allowanceFor(action) === "run" && context.allowedInRun?.includes(tool.name)) return RUN;

  const foreign = context.labels.includes("foreign");
  const unattended = context.origin === "unattended";
  // A URL can carry data out, so the rule holds for any call that reaches one, whatever else it does.
  if ((foreign || unattended) && reachesUnknownHost(action, context)) {
    return ask(`${foreign ? READ_FOREIGN : "this run is unattended"}, and the address was not in what it was given`);
  }
  if (action.discloses && foreign && (context.sawPrivate ?? context.labels.includes("private")))
    return ask(`${READ_FOREIGN} as well as private data`);
  switch (action.effect) {
    case "none":
    case "fetch":
    case "store":
      return RUN;
    case "send":
      if (!foreign) return RUN;
      if (unattended) return context.labels.includes("private") ? ask(`${READ_FOREIGN} as well as private data`) : RUN;
      if (context.allowed?.includes(tool.name)) return RUN;
      return action.recipients?.length && action.recipients.every(context.isExpected) ? RUN : ask(READ_FOREIGN);
    case "control":
      return foreign ? ask(READ_FOREIGN) : RUN;
    case "spend":
      if (foreign) return ask(READ_FOREIGN);
      return action.sats !== undefined && action.sats > 0 && action.sats <= context.satsLeft
        ? RUN
        : ask("it is over what I may spend today");
  }
}

/**
 * For how long the admin can allow further calls like this one. Money, and whatever always asks, cannot be allowed.
 *
 * @example
 * allowanceFor({ effect: "send" }); // "thread"
 */
export function allowanceFor({ effect, confirm, prepared, allowable, reaches }: Action): "thread" | "run" | undefined {
  if (confirm || prepared !== undefined) return undefined;
  if (effect === "send") return "thread";
  const onlyReaches = effect === "fetch" || (effect === "none" && reaches !== undefined);
  return onlyReaches || (effect === "control" && allowable) ? "run" : undefined;
}

/**
 * Why a run may not use a tool even with approval, or undefined if it may. Without an `action` it judges the tool as a
 * whole, which is how the tools to offer to the model are chosen.
 *
 * @example
 * const offered = tools.filter((tool) => !whyClosed(tool, { origin: "contact" }));
 */
export function whyClosed(
  tool: GatedTool,
  { origin, grant }: Pick<GateContext, "origin" | "grant">,
  action?: Action,
): string | undefined {
  if (grant ? !grant.includes(tool.name) : origin === "unattended") {
    return `${tool.name} is not among the tools that this run's skill grants.`;
  }
  if (origin !== "contact") return undefined;
  const mayRead = tool.effect === "none" || tool.oftenReadOnly;
  const harmless = mayRead && (action?.effect ?? "none") === "none" && !action?.reaches?.length && !action?.confirm;
  return harmless && !readsOf(tool).includes("private") ? undefined : `Only the admin may use ${tool.name} this way.`;
}

function reachesUnknownHost({ effect, reaches }: Action, context: GateContext): boolean {
  // A fetch that does not say where it goes could go anywhere.
  return reaches ? !reaches.every(context.wasGiven) : effect === "fetch";
}
