import { cutToTokens, type Message, type Model, specOf, type ToolSpec, tokensOfRequest } from "@didactyl/core";
import { abortable, union } from "@didactyl/util";
import type { Plan, Run } from "../journal/run.ts";
import { type Exchange, messagesOf, sizeOf, userMessageOf } from "../threads/exchange.ts";
import type { Summaries } from "../threads/summary.ts";
import type { Thread } from "../threads/threads.ts";
import type { Attachments } from "./attachments.ts";
import { offeredTools, type Toolbox } from "./offer.ts";
import type { PackTexts } from "./pack-texts.ts";
import { attachmentTokens, freeOf, resultBytes } from "./sizes.ts";
import { originOf } from "./standing.ts";

/** What a run shows its model, sized from that model's window. */
export interface Prompt {
  /** The system text, the earlier exchanges, and the run's own message. */
  messages: Message[];
  earlier: Exchange[];
  /** The packs' texts that came with the messages. */
  added: string[];
  maxResultBytes: number;
  /** The tools to offer now, which the run's own calls can change. */
  tools(room?: number): ToolSpec[];
}

export interface PromptSources {
  toolbox: Toolbox;
  attachments: Attachments;
  packTexts: PackTexts;
  summaries: Summaries;
  redact(text: string): string;
}

/** Gives the run the labels of the exchanges that it shows. A thread that does not fit is summarised first. */
export type PromptBuilder = (
  run: Run,
  plan: Plan,
  model: Model,
  thread: Thread | undefined,
  signal: AbortSignal,
) => Promise<Prompt>;

export function promptBuilder({ toolbox, attachments, packTexts, summaries, redact }: PromptSources): PromptBuilder {
  return async (run, plan, model, thread, signal) => {
    const room = (await model.window?.())?.room;
    const access = { origin: originOf(run), grant: plan.grant };
    const toolsFor = (exchanges: Exchange[], within = room): ToolSpec[] =>
      offeredTools(toolbox, access, [...exchanges, run], within).map(specOf);
    const isAdmins = run.origin === "admin";
    const addedTo = (id: string): string[] => (isAdmins ? packTexts.addedTo(id).map(redact) : []);

    const system: Message = { role: "system", content: redact(plan.system) };
    const reserved = tokensOfRequest({ messages: [system], tools: toolsFor(thread?.all() ?? []) });
    const attached = run.attached && cutToTokens(run.attached, attachmentTokens(freeOf(room, reserved)));
    const question = userMessageOf(
      { kind: "message", context: plan.context, text: redact(plan.user), attached, labels: run.labels },
      { images: attachments.imagesOf(run.id), added: addedTo(run.id) },
    );
    const free = freeOf(room, reserved + tokensOfRequest({ messages: [question] }));

    if (thread) summaries.reserve(thread, reserved);
    // Summaries are made for the default model. A skill's smaller one sees less of the thread, and must not shrink it.
    if (thread && !plan.llm && free > 0 && sizeOf(thread.all()) > free)
      await abortable(summaries.shorten(thread, free), signal);
    const earlier = thread?.view(free) ?? [];
    run.labels = union(run.labels, ...earlier.map(({ labels }) => labels));

    const messages = [system] as Message[];
    // A thread holds hundreds of exchanges, and flatMap is ten times slower than this.
    for (const each of earlier)
      messages.push(
        ...messagesOf(each, {
          images: each.attached ? attachments.imagesOf(each.id) : undefined,
          added: addedTo(each.id),
        }),
      );
    messages.push(question);
    return {
      messages,
      earlier,
      added: isAdmins ? packTexts.added() : [],
      maxResultBytes: resultBytes(free),
      tools: (within) => toolsFor(earlier, within),
    };
  };
}
