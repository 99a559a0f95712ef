// A server's error, in any of the shapes that servers give it.

import { isFields } from "@didactyl/util";
import * as z from "zod";

export interface Refusal {
  kind: "refusal";
  status: number;
  /** The server's words. They may hold the API key. */
  message: string;
  /** The message with the error's code, type and parameter, to match against. */
  evidence: string;
  retryAfterMs?: number;
}

const MAX_EVIDENCE = 4000;

export function refusalOf(body: unknown, status: number): Refusal {
  const outer: unknown = Array.isArray(body) ? body[0] : body;
  const inner = isFields(outer) ? (outer.error ?? outer) : outer;
  const error = isFields(inner) ? inner : { message: inner };
  const join = (...values: unknown[]): string =>
    values
      .filter(Boolean)
      .map((value) => (typeof value === "string" ? value : JSON.stringify(value)))
      .join(" ")
      .slice(0, MAX_EVIDENCE);
  // OpenRouter puts the upstream provider's words in `metadata.raw`.
  const message = join(error.message ?? error.detail, isFields(error.metadata) && error.metadata.raw);
  return { kind: "refusal", status, message, evidence: join(error.code, error.type, error.param, message) };
}

/** An error inside an HTTP 200. It counts as a 502 unless it says otherwise. */
export function refusalInside(json: unknown): Refusal | undefined {
  if (!isFields(json)) return undefined;
  const failed = [json, Array.isArray(json.choices) ? json.choices[0] : json.response]
    .filter(isFields)
    .find((each) => each.error || [each.object, each.type, each.finish_reason].includes("error"));
  if (!failed) return undefined;
  const error = isFields(failed.error) ? failed.error : failed;
  const assumed = error.type === "invalid_request_error" ? 400 : 502;
  return refusalOf(failed, z.coerce.number().min(400).max(599).catch(assumed).parse(error.code));
}

/** Whether the refusal holds this name as a whole word. */
export function mentions({ evidence }: Refusal, name: string): boolean {
  return evidence.toLowerCase().split(/\W+/).includes(name.toLowerCase());
}
