import { isDeepStrictEqual } from "node:util";
import { DidactylError, parseJson } from "@didactyl/util";
import * as z from "zod";

const optional = z.string().optional().catch(undefined);
const body = { text: optional, uri: optional, mimeType: optional, data: optional, blob: optional };
const partSchema = z.object({ type: z.string(), ...body, resource: z.object(body).optional() });
const resultSchema = z.object({
  content: z.array(partSchema).default([]),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
});

function textOf(part: z.output<typeof partSchema>): string {
  const { text, uri, mimeType, data, blob } = part.resource ?? part;
  if (text !== undefined) return text;
  const bytes = data ?? blob;
  const size = bytes && `${Buffer.byteLength(bytes, "base64")} bytes, not shown`;
  return `[${[part.type, uri, mimeType, size].filter(Boolean).join(", ")}]`;
}

/** What the model reads of a server's result. Binary content becomes a note of its type and size. */
export function readResult(raw: unknown): object {
  const { data } = resultSchema.safeParse(raw);
  if (!data) throw new DidactylError("mcp_result", "The server's answer is no MCP result. The call may have run.");
  const { content, structuredContent: structured, isError } = data;
  const texts = content.map(textOf);
  const kept = structured === undefined || structured === null ? {} : { data: structured };
  if (isError) return { success: false, error: texts.join("\n") || "The tool failed and gave no reason.", ...kept };
  // The protocol advises a server to repeat its data as text. The model need not read it twice.
  const isRepeat = (text: string): boolean =>
    "data" in kept &&
    (isDeepStrictEqual(parseJson(text), structured) || isDeepStrictEqual({ result: text }, structured));
  const text = texts.filter((each) => !isRepeat(each)).join("\n");
  return { ...(text && { text }), ...kept };
}
