import { type Action, type Label, readsOf, type Tool } from "./tool.ts";

/** Who a run acts for, and what it has read. */
export interface GateContext {
  /** `unattended` is a schedule, a subscription, a webhook, a chain or a peer agent. */
  origin: "admin" | "unattended" | "contact";
  labels: readonly Label[];
  /** The tools that the run's skills allow. Left out, an unattended run has none and others are not narrowed. */
  grant?: readonly string[];
  /** The admin typed this very call as a slash command. */
  typed?: boolean;
  /** `send` tools that the admin allowed for the rest of the thread. */
  allowed?: readonly string[];
  /** What is left of today's spending cap. */
  satsLeft: number;
  /** Whether this exact URL was in the run's input or in a result. */
  wasGiven(url: string): boolean;
  /** Whether this key is the admin's, or one that the admin typed. */
  isExpected(recipient: string): boolean;
}

/** @deprecated Use `GateContext`. */
export type Standing = GateContext;

export type Decision = { verdict: "run" } | { verdict: "ask" | "refuse"; reason: string };

/** The part of a tool that the gate looks at. */
export type GatedTool = Pick<Tool, "name" | "reads" | "effect" | "oftenReadOnly">;

const RUN: Decision = { verdict: "run" };
const READ_FOREIGN = "this run has read text written by others";
const ask = (reason: string): Decision => ({ verdict: "ask", reason });

/** The one place that says whether a call runs. Pure: it sees neither the model's text nor the world. */
export function decide(tool: GatedTool, action: Action, context: GateContext): Decision {
  if (context.typed && context.origin === "admin") return RUN;
  const closed = whyClosed(tool, context, action);
  if (closed) return { verdict: "refuse", reason: closed };
  if (action.confirm) return ask(action.confirm);

  const foreign = context.labels.includes("foreign");
  const unattended = context.origin === "unattended";
  // A URL can carry data out, so the rule holds for any call that reaches one, whatever else it does.
  if ((foreign || unattended) && reachesUnknownHost(action, context)) {
    return ask(`${foreign ? READ_FOREIGN : "this run is unattended"}, and the address was not in what it was given`);
  }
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

/** Why a run may not use a tool at all. Without an action it judges the tool as a whole, to choose what to offer. */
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
