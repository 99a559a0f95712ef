import { messageOf } from "@didactyl/util";
import * as z from "zod";
import type { AssistantMessage, Message } from "../model.ts";
import { callIds, type Move, messageFor, nextMove, type Script, transcriptFault } from "./script.ts";

const USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };

const jsonText = z.string().refine((text) => {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}, "must be JSON");

const part = z.object({ text: z.string().optional(), image_url: z.object({ url: z.string() }).optional() });
/** Text comes in parts where it carries a cache mark. */
const text = z.union([z.string(), z.array(part).transform((parts) => parts.map((each) => each.text ?? "").join(""))]);
const wireCall = z.object({ id: z.string(), function: z.object({ name: z.string().min(1), arguments: jsonText }) });
const wireMessage = z.discriminatedUnion("role", [
  z.object({ role: z.literal("system"), content: text }),
  z.object({ role: z.literal("user"), content: z.union([z.string(), z.array(part)]) }),
  z.object({
    role: z.literal("assistant"),
    content: text.nullish(),
    tool_calls: z.array(wireCall).min(1).optional(),
  }),
  z.object({ role: z.literal("tool"), tool_call_id: z.string(), content: text }),
]);
const spec = z.object({ name: z.string(), description: z.string(), parameters: z.record(z.string(), z.unknown()) });
const wireRequest = z.object({
  model: z.string(),
  messages: z.array(wireMessage),
  tools: z
    .array(z.object({ function: spec }))
    .min(1)
    .optional(),
  stream: z.boolean().optional(),
  max_tokens: z.number().optional(),
  temperature: z.number().optional(),
  seed: z.number().optional(),
});

/**
 * Serves a script in OpenAI's wire format. An `Error` move is an HTTP 500, and a `Response` is sent as it is.
 * Every answer reports 10 input and 5 output tokens.
 *
 * @example
 * const handle = chatCompletionsHandler(["Hello."]);
 * const fetch = (url, init) => handle(new Request(url, init));
 */
export function chatCompletionsHandler(script: Script<Move | Response>): (request: Request) => Promise<Response> {
  return async (request) => {
    if (request.method !== "POST" || !new URL(request.url).pathname.endsWith("/chat/completions")) {
      return failure(404, "Not found");
    }
    const parsed = wireRequest.safeParse(await request.json().catch(() => undefined));
    if (!parsed.success) return failure(400, z.prettifyError(parsed.error));
    const body = parsed.data;
    const messages = body.messages.map(fromWire);
    const fault = transcriptFault(messages);
    if (fault) return failure(400, `Invalid transcript: ${fault}.`);

    const move = await nextMove(script, {
      messages,
      tools: body.tools?.map((tool) => tool.function) ?? [],
      signal: request.signal,
      maxTokens: body.max_tokens,
      temperature: body.temperature,
      seed: body.seed,
    });
    if (move instanceof Response) return move.clone();
    if (move instanceof Error) return failure(500, messageOf(move));
    const message = messageFor(move, callIds(messages));
    return body.stream ? streamed(message) : whole(message);
  };
}

function fromWire(message: z.infer<typeof wireMessage>): Message {
  switch (message.role) {
    case "system":
      return message;
    case "tool":
      return { role: "tool", callId: message.tool_call_id, content: message.content };
    case "assistant": {
      const calls = message.tool_calls?.map((each) => ({ id: each.id, ...each.function }));
      return { role: "assistant", content: message.content ?? "", calls };
    }
    case "user": {
      const { content } = message;
      if (typeof content === "string") return { role: "user", content };
      const images = content.flatMap((each) => each.image_url?.url ?? []);
      return { role: "user", content: content.map((each) => each.text ?? "").join(""), images };
    }
  }
}

function failure(status: number, message: string): Response {
  return Response.json({ error: { message } }, { status });
}

function whole({ content, calls }: AssistantMessage): Response {
  const tool_calls = calls?.map(({ id, ...rest }) => ({ id, type: "function", function: rest }));
  const message = { role: "assistant", content: calls ? null : content, tool_calls };
  const choices = [{ index: 0, message, finish_reason: calls ? "tool_calls" : "stop" }];
  return Response.json({ object: "chat.completion", choices, usage: USAGE });
}

function streamed({ content, calls }: AssistantMessage): Response {
  const pieces = (text: string): string[] => text.match(/.{1,8}/gsu) ?? [];
  const deltas = [
    { role: "assistant" },
    ...pieces(content).map((piece) => ({ content: piece })),
    ...(calls ?? []).flatMap((each, index) => [
      { tool_calls: [{ index, id: each.id, type: "function", function: { name: each.name, arguments: "" } }] },
      ...pieces(each.arguments).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ];
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: calls ? "tool_calls" : "stop" }] },
    { choices: [], usage: USAGE },
  ];
  const events = [...chunks.map((chunk) => JSON.stringify(chunk)), "[DONE]"].map((data) => `data: ${data}\n\n`);
  return new Response(events.join(""), { headers: { "content-type": "text/event-stream" } });
}
