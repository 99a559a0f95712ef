import type { ApiName } from "../apis/api.ts";
import type { SchemaLevel } from "./schema.ts";

/** OpenAI's limit, which most servers share. */
const USUAL_MAX_TOOLS = 128;

/** What one model has shown about itself, by refusing requests. Each later request allows for it. */
export interface Quirks {
  api: ApiName;
  /** Parameters, and fields of its own messages, that it refuses. */
  refused: ReadonlySet<string>;
  maxTokens: number;
  /** The effort to ask for, where the model takes tools only with reasoning off. */
  reasoningEffort?: string;
  noImages: boolean;
  /** Its chat template has no system role, so the system text goes into the first message. */
  noSystem: boolean;
  startsThinking: boolean;
  schemas: SchemaLevel;
  maxTools: number;
  /** The tools that it refuses, each with the reason. */
  badTools: ReadonlyMap<string, string>;
  /** The earlier exchanges that it refuses, by their user message. */
  badExchanges: ReadonlySet<string>;
  /** The `native` parts of messages that it no longer accepts, as after the tools have changed. */
  staleReasoning: WeakSet<object>;
}

export function noQuirks(api: ApiName): Quirks {
  return {
    api,
    refused: new Set(),
    maxTokens: Number.POSITIVE_INFINITY,
    noImages: false,
    noSystem: false,
    startsThinking: false,
    schemas: "common",
    maxTools: USUAL_MAX_TOOLS,
    badTools: new Map(),
    badExchanges: new Set(),
    staleReasoning: new WeakSet(),
  };
}

/** The change by which these parameters are no longer sent. */
export function refusing({ refused }: Quirks, ...names: string[]): Pick<Quirks, "refused"> {
  return { refused: new Set([...refused, ...names]) };
}
