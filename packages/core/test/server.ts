import type { Message, ModelRequest, Omission, Usage } from "../src/model.ts";
import { connectModel, type ModelOptions } from "../src/models.ts";
import { fails, hi } from "./endpoint.ts";

export const tool = (name: string, properties = {}) => ({
  name,
  description: name,
  parameters: { type: "object", properties },
});
export const sse = (...events: object[]) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
export const exchange = (text: string): Message[] => [
  { role: "user", content: text },
  { role: "assistant", content: "Noted." },
];

/**
 * A model whose server is `reply`, which gets each completion's body and path. `pages` has the JSON at other paths.
 * Waits under four seconds pass at once, and longer ones only by `expire`.
 */
export function serve(reply, options: Partial<ModelOptions> = {}, pages: Record<string, object> = {}) {
  const sent = [];
  const usage: Usage[] = [];
  const omitted: Omission[] = [];
  const timers = new Set<() => void>();
  const clock = {
    time: 0,
    now: () => clock.time,
    after(ms, run) {
      if (ms < 4000) queueMicrotask(run);
      else timers.add(run);
      return () => timers.delete(run);
    },
  };
  const model = connectModel({
    baseUrl: "http://model.test",
    apiKey: "sk-very-secret-key",
    model: "m",
    clock,
    async fetch(url, init) {
      const path = new URL(url).pathname;
      if (/(models|props|show|ps)$/.test(path))
        return path in pages ? Response.json(pages[path]) : fails(404, "No such page");
      const body = JSON.parse(init.body);
      sent.push({ path, body, headers: new Headers(init.headers) });
      return reply(body, path);
    },
    ...options,
  });
  const ask = (request: Partial<ModelRequest> = {}) =>
    model.complete({
      messages: [hi],
      tools: [],
      signal: new AbortController().signal,
      onUsage: (each) => usage.push(each),
      onOmit: (each) => omitted.push(each),
      ...request,
    });
  const expire = () => {
    for (const run of [...timers]) run();
  };
  return { model, ask, sent, usage, omitted, clock, expire, last: () => sent.at(-1).body };
}
