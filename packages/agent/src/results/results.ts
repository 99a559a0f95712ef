// Long results as the model meets them: in parts, then as stubs, and again through `result_read`.
//
// That tool belongs to the run and not to the registry, as `show_hidden` does, since it only shows more of what the gate
// has let the run have. It opens a result only if the run's own view of the thread points at it, so the clean view
// cannot reach a hidden one. What it opens counts as read by this run, with the labels that the result had.
import {
  type ModelRequest,
  parseArguments,
  partOf,
  refusal,
  type Step,
  specOf,
  type Tool,
  type ToolCall,
  type ToolMessage,
  type ToolResult,
  tokensOfRequest,
} from "@didactyl/core";
import { byteLength, messageOf, startOf } from "@didactyl/util";
import * as z from "zod";
import { endCall } from "../runs/run.ts";
import type { Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import { inRun } from "../threads/names.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { withOldResultsShrunk } from "./shrink.ts";
import { createResultStore, type ResultStoreParts } from "./store.ts";
import { asResult, RESULT_READ, splitResult } from "./stub.ts";

/** A shorter result would not gain much from a stub. */
const LONG_CHARACTERS = 1500;
const MAX_CHARACTERS = 2_000_000;
const GONE = "No such result is kept. If you still need it, and the call only reads, make that call again.";

const reader: Tool<{ id: string; offset?: number }> = {
  name: RESULT_READ,
  description: "Reopen a shortened result, or read its next part.",
  input: z.object({ id: z.string().trim(), offset: z.int().min(0).optional() }),
  effect: "none",
  run: () => {},
};

type Request = Pick<ModelRequest, "messages" | "tools">;
type Shown = Omit<ToolMessage, "role" | "callId">;

/** What a run can see, and how large one result may be there. */
interface View {
  earlier: { steps: Step[] }[];
  maxResultBytes: number;
}

export interface Results {
  /** Keeps a long result, and gives what the model is to see of it. */
  take(run: Run, call: ToolCall, result: ToolResult, view: View, hasThread: boolean): Promise<Shown>;
  /** Answers a call of `result_read`. */
  reopen(run: Run, call: ToolCall, view: View): Promise<Shown>;
}

export interface ResultsParts extends ResultStoreParts, Uses<"emit" | "redact"> {
  toolbox: Pick<Toolbox, "registry">;
  maxOutputBytes: number;
}

/** A request with its old results shrunk. It offers `result_read` once there is something to open. */
export function withResultsFitted({ messages: whole, tools }: Request, room = Number.POSITIVE_INFINITY): Request {
  const withReader = [...tools.filter(({ name }) => name !== RESULT_READ), specOf(reader)];
  const messages = withOldResultsShrunk(whole, room - tokensOfRequest({ tools: withReader }));
  return { messages, tools: messages.some((each) => each.role === "tool" && each.shown) ? withReader : tools };
}

/** A result past the limit loses the end of its long text, and says so. */
function withinLimit(json: string): string {
  if (json.length <= MAX_CHARACTERS) return json;
  const { head, key, body } = splitResult(json);
  return asResult({ ...head, [key]: `${startOf(body, MAX_CHARACTERS)}\n[The rest was too long to keep.]` });
}

function partAt(json: string, id: string, offset: number, maxBytes: number): Shown {
  const { head, key, body } = splitResult(json);
  if (offset >= body.length) return refusal(`The result ends at offset ${body.length}.`);
  // A tool's own next_offset is for that tool, and must not pass for ours.
  const { next_offset: own, ...fields } = head;
  const frame = (next: number | undefined, part: string): string => {
    const more = next && { next_offset: next, read_on: `${RESULT_READ} with id ${id} and that offset reads on.` };
    return asResult({ ...fields, next_offset_of_its_tool: own, ...more, [key]: part });
  };
  const { part, next } = partOf(body, offset, maxBytes - byteLength(frame(body.length, "")));
  return { content: frame(next, part), success: head.success !== false, kept: id, shown: "part" };
}

export function createResults(parts: ResultsParts): Results {
  const { emit, redact, toolbox, maxOutputBytes } = parts;
  const store = createResultStore(parts);
  const limitIn = (view: View): number => Math.min(maxOutputBytes, view.maxResultBytes);

  async function open(run: Run, call: ToolCall, view: View): Promise<Shown & Pick<ToolResult, "labels">> {
    let input: z.output<typeof reader.input>;
    try {
      input = parseArguments(reader, call.arguments);
    } catch (error) {
      return refusal(redact(messageOf(error)));
    }
    const { id, offset = 0 } = input;
    const isInView = [...view.earlier, run].some(({ steps }) =>
      steps.some((each) => each.role === "tool" && each.kept === id),
    );
    const kept = isInView && (await store.find(run.conversation, id));
    // A key may have been set since the result was stored.
    return kept ? { labels: kept.labels, ...partAt(redact(kept.json), id, offset, limitIn(view)) } : refusal(GONE);
  }

  return {
    async take(run, call, { content, success, labels, whole }, view, hasThread) {
      const staysWhole = content.length < LONG_CHARACTERS || toolbox.registry.find(call.name)?.staysWhole;
      if (!whole && staysWhole) return { content, success };
      const json = withinLimit(whole ?? content);
      const kept = await store.keep(run, json, labels, hasThread);
      return kept && whole ? partAt(json, kept, 0, limitIn(view)) : { content, success, kept };
    },
    async reopen(run, call, view) {
      const about = { ...inRun(run), id: call.id, tool: call.name };
      emit("call", { ...about, arguments: redact(call.arguments) });
      const { labels, ...shown } = await open(run, call, view);
      const success = shown.success === true;
      endCall(run, call.id, { content: shown.content, success, labels });
      emit("result", { ...about, success, result: shown.content, ms: 0 });
      return shown;
    },
  };
}
