import type { Clock } from "@didactyl/util";
import type { ApiName } from "../apis/api.ts";
import type { Completion, Model, ModelRequest } from "../model.ts";
import type { ModelFetch } from "./http.ts";

/** Dollars for a million tokens. Without a price of their own, cached tokens cost as much as other input. */
export interface Prices {
  input?: number;
  cached?: number;
  output?: number;
}

export interface EndpointOptions {
  /** With or without `/v1`. A longer path is taken as it is. */
  baseUrl: string;
  apiKey?: string;
  /** A preset's name, if the address does not show which provider this is. */
  provider?: string;
  /** The wire format. Left out, it follows from the provider, or is learned from the server. */
  api?: ApiName;
  headers?: Record<string, string>;
  fetch?: ModelFetch;
  clock?: Clock;
}

export interface ModelOptions extends EndpointOptions {
  model: string;
  maxTokens?: number;
  temperature?: number;
  /** For one attempt, from sending to the last byte. Two minutes by default, and five for a local provider. */
  timeoutMs?: number;
  /** The model's window. Left out, the server is asked, or it is learned from a refusal. */
  contextTokens?: number;
  reasoningEffort?: string;
  /** Further fields for each request's body. Objects are merged with ours, and lists are added to ours. */
  extraBody?: Record<string, unknown>;
  /** Left out, they are as the provider reports. */
  prices?: Prices;
}

export interface Patience {
  retries: number;
  /** A longer `Retry-After` fails at once. */
  longestWaitMs: number;
}

/** A model that can be told to give up sooner, because another is waiting its turn. */
export interface Client extends Model {
  complete(request: ModelRequest, patience?: Patience): Promise<Completion>;
}
