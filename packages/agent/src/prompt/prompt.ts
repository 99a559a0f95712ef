import { cutToTokens, type Message, type Model, specOf, type ToolSpec, tokensOfRequest } from "@didactyl/core";
import { abortable } from "@didactyl/util";
import { policyOf } from "../runs/policy.ts";
import { addLabels } from "../runs/run.ts";
import type { Plan, Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import { type Exchange, messagesOf, sizeOf, userMessageOf } from "../threads/exchange.ts";
import type { Summaries } from "../threads/summary.ts";
import type { Thread } from "../threads/threads.ts";
import type { Shown } from "../tools/gate-context.ts";
import { offeredTools } from "../tools/offer.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import type { Attachments } from "./attachments.ts";
import type { PackTexts } from "./pack-texts.ts";
import { attachmentTokens, freeOf, resultBytes } from "./sizes.ts";

/** What a run shows its model, sized from that model's window. */
export interface Prompt extends Shown {
  /** The system text, the earlier exchanges, and the run's own message. */
  messages: Message[];
  maxResultBytes: number;
  /** The tools to offer now, which the run's own calls can change. */
  tools(room?: number): ToolSpec[];
}

interface Parts extends Uses<"redact"> {
  toolbox: Toolbox;
  attachments: Attachments;
  packTexts: PackTexts;
  summaries: Summaries;
}

/** Gives the run the labels of the exchanges that it shows. A thread that does not fit is summarised first. */
export type BuildPrompt = (
  run: Run,
  plan: Plan,
  model: Model,
  thread: Thread | undefined,
  signal: AbortSignal,
) => Promise<Prompt>;

export function createPromptBuilder({ toolbox, attachments, packTexts, summaries, redact }: Parts): BuildPrompt {
  return async (run, plan, model, thread, signal) => {
    await toolbox.load();
    await attachments.read(run, signal);
    const room = (await model.window?.())?.room;
    const access = { origin: policyOf(run).gate, grant: plan.grant };
    const toolsFor = (exchanges: Exchange[], within = room): ToolSpec[] =>
      offeredTools(toolbox, access, [...exchanges, run], within).map(specOf);
    const added = packTexts.addedIn(run.conversation);
    if (added.length > 0) addLabels(run, ["private"]);
    const addedTo = (id: string): string[] => added.filter((each) => each.run === id).map(({ text }) => redact(text));

    const system: Message = { role: "system", content: redact(plan.system) };
    const reserved = tokensOfRequest({ messages: [system], tools: toolsFor(thread?.all() ?? []) });
    const attached = run.attached && cutToTokens(run.attached, attachmentTokens(freeOf(room, reserved)));
    const question = userMessageOf(
      {
        kind: "message",
        context: plan.context,
        quote: run.quote,
        text: redact(plan.user),
        attached,
        labels: run.labels,
      },
      { images: attachments.imagesOf(run.id), added: addedTo(run.id) },
    );
    const free = freeOf(room, reserved + tokensOfRequest({ messages: [question] }));

    if (thread) summaries.reserve(thread, reserved);
    // Summaries are made for the default model. A skill's smaller one sees less of the thread, and must not shrink it.
    if (thread && !plan.llm && free > 0 && sizeOf(thread.all()) > free)
      await abortable(summaries.shorten(thread, free), signal);
    const earlier = thread?.view(free) ?? [];
    addLabels(run, ...earlier.map(({ labels }) => labels));

    const messages: Message[] = [system];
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
      added: added.map(({ text }) => text),
      maxResultBytes: resultBytes(free),
      tools: (within) => toolsFor(earlier, within),
    };
  };
}
