import type { Clock } from "@didactyl/util";
import type { Message, ModelRequest } from "../src/model.ts";
import { type OpenAIOptions, openaiCompatible } from "../src/openai.ts";

export const KEY = "sk-very-secret-key";
export const NOW = Date.UTC(2030, 0, 1);
export const SEEDED = { seed: 1, numRuns: 50 };
export const hi: Message = { role: "user", content: "hi" };

export const says = (message: object, finish_reason = "stop") =>
  Response.json({ choices: [{ message, finish_reason }] });
export const ok = () => says({ content: "ok" });
export const fails = (status: number, message: string, headers = {}) =>
  Response.json({ error: { message } }, { status, headers });
export const event = (delta: object, finish_reason?: string) =>
  `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`;
export const bytes = (text: string) => new TextEncoder().encode(text);
export const trickle = (text: string, size = 3) =>
  new Response(
    new ReadableStream({
      start(controller) {
        const all = bytes(text);
        for (let at = 0; at < all.length; at += size) controller.enqueue(all.slice(at, at + size));
        controller.close();
      },
    }),
  );

/** Plays the responses in turn and repeats the last. Waits pass at once; the timeout fires only when told to. */
export function setup(responses: (Response | Error)[], options: Partial<OpenAIOptions> = {}) {
  const sent: Request[] = [];
  const bodies: { messages: Record<string, unknown>[]; [name: string]: unknown }[] = [];
  const waits: number[] = [];
  let timeOut = () => {};
  const clock: Clock = {
    now: () => NOW,
    after(ms, run) {
      if (ms === 120_000) timeOut = run;
      else {
        waits.push(ms);
        queueMicrotask(run);
      }
      return () => {};
    },
  };
  const model = openaiCompatible({
    baseUrl: "http://model.test",
    apiKey: KEY,
    model: "m",
    clock,
    async fetch(url, init) {
      const next = responses[Math.min(sent.length, responses.length - 1)] as Response | Error;
      sent.push(new Request(url, init));
      bodies.push(JSON.parse(String(init?.body)));
      if (next instanceof Error) throw next;
      return next.clone();
    },
    ...options,
  });
  const ask = (request: Partial<ModelRequest> = {}) =>
    model.complete({ messages: [hi], tools: [], signal: new AbortController().signal, ...request });
  return { ask, sent, bodies, waits, timeOut: () => timeOut() };
}
