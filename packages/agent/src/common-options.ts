// Checks of the options that agents and assistants share.
import { createToolRegistry } from "@didactyl/core";
import * as z from "zod";
import type { AgentOptions } from "./agent.ts";
import { checkedOption } from "./checked-option.ts";

type Limits = Record<"maxTurns" | "maxOutputBytes" | "threadTokens", number>;

export function limitsOf({ limits = {} }: Pick<AgentOptions, "limits">): Limits {
  const { maxTurns = 40, maxOutputBytes = 65_536, threadTokens = 24_000 } = limits;
  return { maxTurns, maxOutputBytes, threadTokens };
}

const limitsSchema = z.record(z.string(), z.int().positive().optional()).optional();

export function checkToolsAndLimits(
  factory: string,
  { tools = [], limits }: Pick<AgentOptions, "tools" | "limits">,
): void {
  checkedOption(`${factory}: tools`, () =>
    createToolRegistry().add(tools.flatMap((each) => (typeof each === "function" ? [] : [each]))),
  );
  checkedOption(`${factory}: limits`, () => limitsSchema.parse(limits));
}
