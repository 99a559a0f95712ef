import { nativeOfCall, nativeOfMessage } from "./answer.ts";
import { isOverflow } from "./diagnosis.ts";
import type { Refusal } from "./exchange.ts";
import { isFields } from "./json.ts";
import type { Quirks, WireRequest } from "./request.ts";

const OPTIONAL = ["max_tokens", "max_completion_tokens", "temperature", "seed", "stream_options", "stream"];
const UNWANTED =
  /unsupported|not support|n't support|unknown|unrecogni[sz]ed|unexpected|not (permitted|allowed)|extra_forbidden|deprecated/i;
const TOO_HIGH = /too (large|high|big)|at most|less than|maximum|range|exceed|[<>]/i;

/** Notes what the server objected to. True if the next request will differ from `sent`. */
export function learn(refusal: Refusal, sent: WireRequest, quirks: Quirks): boolean {
  const { status, evidence } = refusal;
  if (![400, 422, 500, 502].includes(status)) return false;
  const mentions = (name: string): boolean => evidence.toLowerCase().split(/\W+/).includes(name.toLowerCase());
  const asked = Number(sent.max_tokens ?? sent.max_completion_tokens ?? 0);

  if (isOverflow(refusal)) {
    // Trimming cannot help when the room set aside for the answer fills most of the window.
    const window = Number(/maximum context length is (\d{3,})/.exec(evidence)?.[1]);
    if (!(asked > window / 2)) return false;
    quirks.maxTokens = Math.floor(window / 2);
    return true;
  }
  const unwanted = UNWANTED.test(evidence);
  if (status >= 500 && !unwanted) return false;

  const parameter = OPTIONAL.find((name) => name in sent && mentions(name));
  if (parameter?.startsWith("max_") && TOO_HIGH.test(evidence)) {
    const numbers = (evidence.match(/(?<![\w.-])\d+(?![\w-])/g) ?? []).map(Number);
    const ceiling = Math.max(...numbers.filter((number) => number >= 512 && number < asked));
    if (ceiling > 0) {
      quirks.maxTokens = ceiling;
      return true;
    }
  }
  const refused = parameter ?? (unwanted ? nativeNames(sent).find(mentions) : undefined);
  if (refused) quirks.refused.add(refused);
  return refused !== undefined;
}

/** Whether the server objected to the images in `sent`: to any image at all, or only to these. */
export function imagesRefused({ status, evidence }: Refusal, sent: WireRequest): "any" | "these" | undefined {
  if (![400, 404, 415, 422, 500, 502].includes(status)) return undefined;
  if (!sent.messages.some((message) => Array.isArray(message.content))) return undefined;
  if (/multi-?modal|\bvision\b(?!-)|content.{0,40}(must be|valid) (a )?string/i.test(evidence)) return "any";
  if (!/image/i.test(evidence)) return undefined;
  const aboutTheFile = /format|size|large|exceed|decode|corrupt|uploaded|mime/i.test(evidence);
  return !aboutTheFile && /support|unknown variant/i.test(evidence) ? "any" : "these";
}

function nativeNames({ messages }: WireRequest): string[] {
  return messages
    .filter((message) => message.role === "assistant")
    .flatMap((message) => [nativeOfMessage(message), ...[message.tool_calls].flat().filter(isFields).map(nativeOfCall)])
    .flatMap(Object.keys);
}
