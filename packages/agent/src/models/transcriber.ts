// Speech to text, by OpenAI's `POST /audio/transcriptions`, which Groq, whisper.cpp and most others copy. OpenRouter takes
// JSON at the same path.
import { type Attached, estimateTokens } from "@didactyl/core";
import { type ModelFetch, providersOf, sameEndpoint } from "@didactyl/core/models";
import { abortable, DidactylError, messageOf, oneLine, parseJson, pause, readTextWithin } from "@didactyl/util";
import * as z from "zod";
import type { Uses } from "../services.ts";
import type { Settings } from "../settings/schema.ts";
import type { Budget } from "./budget.ts";

/** OpenAI takes no more. */
const MAX_BYTES = 25_000_000;
const MAX_ANSWER_BYTES = 1_000_000;
const MAX_SECONDS = 300;
/** Before the second and the third attempt. */
const PAUSES_MS = [1000, 4000];
const TRANSIENT = [408, 429, 500, 502, 503, 504];
/** Servers go by a file's name, and know each format under one. */
const FORMATS: Record<string, string> = { opus: "ogg", oga: "ogg", ogx: "ogg", mp4: "m4a", mov: "m4a", mkv: "webm" };
const MODELS: Record<string, string> = { openrouter: "openai/whisper-1", groq: "whisper-large-v3-turbo" };
const HOW_TO =
  "To have me listen, set llm.transcription in config.json, or Voice notes in the page's settings, to a " +
  "speech-to-text server: its base_url, api_key and model. OpenAI, Groq and a whisper.cpp of your own all do.";

export type Recording = NonNullable<Attached["recordings"]>[number];

/** Rejects with what the admin can do about a failure. `isTrusted` is the owner's setting. */
export type Transcriber = (recording: Recording, signal: AbortSignal) => Promise<{ text: string; isTrusted: boolean }>;

interface Server {
  url: URL;
  /** Its provider's name, or the name in its address. */
  name: string;
  apiKey?: string;
  model: string;
}

const amount = z.number().nonnegative().optional().catch(undefined);
const answerSchema = z.object({
  text: z.string(),
  usage: z.object({ input_tokens: amount, output_tokens: amount, cost: amount }).optional().catch(undefined),
});
const errorSchema = z.object({ error: z.union([z.string(), z.object({ message: z.string() })]) });

const failure = (message: string): DidactylError => new DidactylError("not_transcribed", message);

/** Undefined if there is none. A model provider's key is used only at that provider's own address. */
function serverOf(llm: Settings["llm"] = {}): Server | undefined {
  const { main, named } = providersOf(llm);
  const { base_url = main?.base_url, api_key, model } = llm.transcription ?? {};
  if (!base_url) return undefined;
  const base = base_url.replace(/\/audio\/transcriptions(?=\?|$)/, "");
  const provider = [main, ...named.values()].find((each) => each && sameEndpoint(each.base_url, base));
  const url = new URL(base);
  const name = provider?.name === "openrouter" ? provider.name : (url.hostname.split(".").at(-2) ?? "");
  if (name === "anthropic") return undefined;
  const path = url.pathname.replace(/(\/(chat\/completions|responses|messages|api\/chat))?\/*$/, "");
  const usual = base !== base_url ? "" : name === "openrouter" ? "/api/v1" : "/v1";
  // The former is whisper.cpp's own path.
  url.pathname = path.endsWith("/inference") ? path : `${path || usual}/audio/transcriptions`;
  return { url, name, apiKey: api_key || provider?.api_key, model: model || MODELS[name] || "whisper-1" };
}

function base64Of(bytes: Uint8Array): string {
  let binary = "";
  for (let at = 0; at < bytes.length; at += 8192) binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(binary);
}

/** A `Response` is the standard way to turn a body into its bytes and its content type. */
function bodyOf({ name, model }: Server, { bytes, extension }: Recording): Response {
  const format = FORMATS[extension] ?? extension;
  if (name === "openrouter") return Response.json({ model, input_audio: { data: base64Of(bytes), format } });
  const form = new FormData();
  const type = `audio/${{ m4a: "mp4", mp3: "mpeg" }[format] ?? format}`;
  form.set("file", new Blob([new Uint8Array(bytes)], { type }), `voice.${format}`);
  form.set("model", model);
  return new Response(form);
}

function causeOf(server: Server, status: number, text: string): string {
  const { host } = server.url;
  if (status === 0) return `${host} could not be reached: ${text}.`;
  if (status === 401 || status === 403) return `${host} refused the API key (status ${status}).`;
  const error = errorSchema.safeParse(parseJson(text)).data?.error;
  const said = (typeof error === "object" ? error.message : error) ?? "";
  // Before it is cut, which could leave half of the key.
  const quoted = oneLine(server.apiKey ? said.replaceAll(server.apiKey, "[secret]") : said).replace(/\.$/, "");
  return `${host} gave no transcript (status ${status})${quoted && `: ${quoted}`}.`;
}

export function createTranscriber({
  settings,
  clock,
  count,
  modelFetch = (url, init) => fetch(url, init),
}: Uses<"settings" | "clock"> & Pick<Budget, "count"> & { modelFetch?: ModelFetch }): Transcriber {
  /** Tries again after a failure that may pass. The status is 0 if there was no answer. */
  async function post(server: Server, recording: Recording, signal: AbortSignal): Promise<[number, string]> {
    const encoded = bodyOf(server, recording);
    const headers = new Headers(encoded.headers);
    if (server.apiKey) headers.set("authorization", `Bearer ${server.apiKey.replace(/^bearer\s+/i, "")}`);
    // `ModelFetch` was released with text bodies only. Whatever hands a body on to `fetch` or to Node takes bytes too.
    const body = new Uint8Array(await encoded.arrayBuffer()) as unknown as string;
    for (let attempt = 0; ; attempt++) {
      const [status, text] = await modelFetch(server.url.href, { method: "POST", headers, body, signal })
        .then(
          async ({ status, body }): Promise<[number, string]> => [
            status,
            (await readTextWithin(body, MAX_ANSWER_BYTES)) ?? "",
          ],
        )
        .catch((error): [number, string] => [0, messageOf(error)]);
      const wait = PAUSES_MS[attempt];
      if (wait === undefined || (status !== 0 && !TRANSIENT.includes(status))) return [status, text];
      await pause(clock, wait, signal);
      signal.throwIfAborted();
    }
  }

  return async (recording, signal) => {
    const { llm } = settings();
    const server = serverOf(llm);
    if (!server) throw failure(`My model's provider takes no sound. ${HOW_TO}`);
    if (recording.bytes.length > MAX_BYTES) throw failure(`It is over the limit of ${MAX_BYTES / 1e6} MB.`);
    const { host } = server.url;
    const late = new AbortController();
    const cancel = clock.after(MAX_SECONDS * 1000, () => late.abort(failure(`${host} took over ${MAX_SECONDS} s.`)));
    const either = AbortSignal.any([signal, late.signal]);
    const [status, body] = await abortable(post(server, recording, either), either).finally(cancel);
    const answer = status === 200 ? answerSchema.safeParse(parseJson(body)).data : undefined;
    const remedy = llm?.transcription?.base_url ? "Send it again, or check llm.transcription." : HOW_TO;
    if (!answer) throw failure(`${causeOf(server, status, body)} ${remedy}`);

    const { input_tokens: input = 0, output_tokens: output, cost: usd } = answer.usage ?? {};
    await count({ input, output: output ?? estimateTokens(answer.text), usd });
    // The marker is what whisper.cpp writes for silence.
    const text = answer.text.replaceAll("[BLANK_AUDIO]", "").replace(/\s+/g, " ").trim();
    if (!text) throw failure("No words could be heard in it.");
    return { text, isTrusted: llm?.transcription?.trusted === true };
  };
}
