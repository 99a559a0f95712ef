// The SDK's errors, as the faults that our own client reports, so that they get the same codes and advice.

import { type Clock, DidactylError, messageOf, parseJson } from "@didactyl/util";
import * as z from "zod";
import { type Fault, networkFault, retryAfter } from "../models/http.ts";
import { refusalInside, refusalOf } from "../models/refusal.ts";

const errorSchema = z
  .object({
    name: z.string(),
    statusCode: z.number(),
    responseBody: z.string(),
    responseHeaders: z.record(z.string(), z.string().optional()),
  })
  .partial()
  .catch({});

/** `hasBegun` says that the provider had begun to answer. Throws if the provider found no API key. */
export function faultOf(error: unknown, hasBegun: boolean, clock: Clock): Fault {
  const { name = "", statusCode, responseBody, responseHeaders } = errorSchema.parse(error);
  if (name === "AI_LoadAPIKeyError") throw new DidactylError("invalid_api_key", messageOf(error));
  if (statusCode !== undefined && statusCode >= 400) {
    const refusal = refusalOf(parseJson(responseBody ?? "") ?? { message: messageOf(error) }, statusCode);
    return { ...refusal, retryAfterMs: retryAfter(responseHeaders?.["retry-after"] ?? null, clock) };
  }
  // A stream passes on the server's own error.
  if (!(error instanceof Error)) return refusalInside({ error }) ?? { kind: "garbled" };
  if (hasBegun) return { kind: "cut_short" };
  if (statusCode !== undefined) return refusalInside(parseJson(responseBody ?? "")) ?? { kind: "garbled" };
  if (name === "AI_APICallError" || (name === "TypeError" && /fetch|load failed/i.test(error.message))) {
    return networkFault(error);
  }
  // The provider did not send the request, as for an image that it cannot take.
  return refusalOf({ message: error.message }, 400);
}
