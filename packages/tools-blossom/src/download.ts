import type { CallContext } from "@didactyl/core";
import type * as z from "zod";
import { detectType, PDF, textOf, workspaceOf } from "./content.ts";
import { type downloadInput, parseReference } from "./inputs.ts";
import type { Setup } from "./options.ts";
import { retrieve, urlsForCall } from "./retrieve.ts";

export async function download(setup: Setup, input: z.infer<typeof downloadInput>, call: CallContext): Promise<object> {
  const { host, maxBytes } = setup;
  const { file, server } = input;
  const { signal } = call;
  const workspace = file ? workspaceOf(setup) : undefined;
  const reference = parseReference(input.blob);
  const { sha256 } = reference;
  const candidates = await urlsForCall(host, reference, server);
  const { bytes, url, claimed } = await retrieve(host, { candidates, sha256, maxBytes, server }, signal);
  const { type, isText } = await detectType(bytes, claimed);
  const facts = { url, sha256, size: bytes.length, type };
  if (file) {
    await workspace?.write(file, bytes, { foreign: true, signal });
    return { ...facts, file };
  }
  // Half, to leave room for JSON's escapes.
  const limit = Math.floor(call.maxOutputBytes / 2);
  const pdf = type === PDF ? await setup.readPdf?.(bytes, signal) : undefined;
  const content = pdf === undefined ? bytes : new TextEncoder().encode(pdf);
  const text = isText || pdf ? textOf(content, limit) : undefined;
  if (text === undefined) return { ...facts, note: "It is not text. To keep it, call again with file." };
  return { ...facts, ...(content.length > limit && { note: "This is only the start. Save it to read on." }), text };
}
