import type { Host } from "@didactyl/nostr";
import { abortable, codeOf, DidactylError, onAbort, parseJson } from "@didactyl/util";
import * as z from "zod";
import { errorQuoting } from "../messages.ts";

const DEADLINE_MS = 30_000;
/** The mint answers only when the Lightning payment has ended (NUT-05). */
const MELT_DEADLINE_MS = 90_000;
const MAX_ANSWER_CHARACTERS = 2_000_000;

/** The NUT error codes that mean a final refusal, in our words. */
const REASONS: Record<number, string> = {
  10001: "the ecash is not valid, or is locked to someone else",
  11001: "the ecash was already spent",
  11005: "the amounts do not add up",
  11006: "the amount is outside its limits",
  12001: "it does not know that keyset",
  12002: "it has changed its keys; try again",
  12003: "the ecash has expired",
  20002: "that ecash was already issued",
  20004: "the Lightning payment failed",
  20006: "the invoice was already paid",
  20007: "the quote has expired",
};
/** The error codes that mean that the mint is still working on an earlier copy of the request. */
const BUSY = [11002, 11004, 20005];

/** The mint read the request and said no. After any other error, the request may have had its effect. */
export const isRefusal = (error: unknown): error is DidactylError =>
  codeOf(error) === "mint_refused" || codeOf(error) === "mint_declined";

/** A refusal with a code that we do not know. It may not last, so another copy of the request could still succeed. */
export const isTemporary = (refusal: DidactylError): boolean => refusal.code === "mint_declined";

/**
 * No usable answer came, so the request may still reach the mint. A garbled answer counts, because that is what a proxy
 * sends when it stops waiting.
 */
export const isUnanswered = (error: unknown): boolean =>
  codeOf(error) === "mint_silent" || codeOf(error) === "mint_garbled";

/** Calls `/v1/<path>` at a mint, as a POST if there is a `body`, and checks the answer against `schema`. */
export type Request = <Answer>(path: string, schema: z.ZodType<Answer>, body?: object) => Promise<Answer>;

export function createRequester(host: Host, mint: string): Request {
  async function send(path: string, body?: object): Promise<{ status: number; json: unknown }> {
    host.stopping.throwIfAborted();
    const controller = new AbortController();
    const abort = (): void => controller.abort();
    const deadline = path === "melt/bolt11" ? MELT_DEADLINE_MS : DEADLINE_MS;
    const cleanups = [host.clock.after(deadline, abort), onAbort(host.stopping, abort)];
    const { signal } = controller;
    const init = body && {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    };
    try {
      const response = await abortable(
        host.fetch(`${mint}/v1/${path}`, { ...init, signal, redirect: "error" }),
        signal,
      );
      const text = await abortable(response.text(), signal);
      return { status: response.status, json: text.length > MAX_ANSWER_CHARACTERS ? undefined : parseJson(text) };
    } catch (error) {
      const why = error instanceof DidactylError ? ` ${error.message}` : "";
      throw new DidactylError("mint_silent", `The mint ${mint} did not answer.${why}`);
    } finally {
      for (const cleanup of cleanups) cleanup();
    }
  }

  return async (path, schema, body) => {
    const { status, json } = await send(path, body);
    const { code, detail } =
      z.object({ code: z.int().optional(), detail: z.unknown().optional() }).safeParse(json).data ?? {};
    if (status === 400 && code !== undefined) {
      if (BUSY.includes(code)) throw new DidactylError("mint_busy", `The mint ${mint} is still working on it.`);
      const reason = REASONS[code];
      if (reason) throw errorQuoting("mint_refused", `The mint ${mint} refused: ${reason}.`, detail);
      throw errorQuoting("mint_declined", `The mint ${mint} refused with error ${code}.`, detail);
    }
    const answer = schema.safeParse(json);
    if (status === 200 && answer.success) return answer.data;
    throw errorQuoting("mint_garbled", `The mint ${mint} gave no usable answer (HTTP ${status}).`, detail);
  };
}
