import {
  cutToTokens,
  type Message,
  type Model,
  type Step,
  specOf,
  type ToolSpec,
  tokensOfRequest,
} from "@didactyl/core";
import { abortable } from "@didactyl/util";
import { noteShownTo } from "../approvals/question-notes.ts";
import { SHOW_HIDDEN } from "../runs/attempts.ts";
import { policyOf } from "../runs/policy.ts";
import { addLabels, inheritLabels, keepCleanView } from "../runs/run.ts";
import type { Plan, Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import { cleanViewOf, isForeign } from "../threads/clean-view.ts";
import { messagesOf, sizeOf, userMessageOf } from "../threads/exchange.ts";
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
  /** What the clean view would show, and what it would hide of `messages`. */
  splitByView(): { visible: Message[]; hidden: Message[] };
}

interface Parts extends Uses<"redact"> {
  toolbox: Toolbox;
  attachments: Attachments;
  packTexts: Pick<PackTexts, "addedIn">;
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
    // A report that came in while a clean run waited must not make it foreign, or start it anew and lose a ruling.
    const isCleanSoFar = policyOf(run).isAttended && run.steps.length > 0 && !run.labels.includes("foreign");
    if (isCleanSoFar && !run.view && thread?.all().some(isForeign)) keepCleanView(run);
    const hasHidden = policyOf(run).isAttended && (run.view !== undefined || thread?.all().some(isForeign));
    function toolsFor(exchanges: { steps: Step[] }[], within = room): ToolSpec[] {
      const specs = offeredTools(toolbox, access, exchanges, within).map(specOf);
      // First, so that a group that is loaded later still only adds to the end of the list.
      return hasHidden && specs.length > 0 ? [SHOW_HIDDEN, ...specs] : specs;
    }
    const added = packTexts.addedIn(run.conversation);
    if (added.length > 0) addLabels(run, ["private"]);
    const addedTo = (id: string): string[] => added.filter((each) => each.run === id).map(({ text }) => redact(text));

    const system: Message = { role: "system", content: redact(plan.system) };
    const all = thread?.all() ?? [];
    const cleanView = hasHidden ? cleanViewOf(all) : all;
    const reservedFor = (exchanges: { steps: Step[] }[]): number =>
      tokensOfRequest({ messages: [system], tools: toolsFor(exchanges) });
    const steered = run.steered?.exchanges ?? [];
    const reserved = reservedFor([...(run.view === "clean" ? cleanView : all), ...steered, run]);
    const attached = run.attached && cutToTokens(run.attached, attachmentTokens(freeOf(room, reserved)));
    const question = userMessageOf(
      {
        kind: "message",
        context: plan.context,
        note: noteShownTo(run),
        quote: run.quote && cutToTokens(run.quote, attachmentTokens(freeOf(room, reserved))),
        text: redact(plan.user),
        attached,
        labels: run.labels,
      },
      { images: attachments.imagesOf(run.id), added: addedTo(run.id).concat(plan.state ?? []) },
    );
    const free = freeOf(room, reserved + tokensOfRequest({ messages: [question] }));

    if (thread) summaries.reserve(thread, hasHidden ? reservedFor(cleanView) : reserved);
    // Summaries are made for the default model. A skill's smaller one sees less of the thread, and must not shrink it.
    if (thread && !plan.llm && run.view !== "clean" && free > 0 && sizeOf(thread.all()) > free)
      await abortable(summaries.shorten(thread, free), signal);
    const earlier = [...(thread?.view(free, run.view) ?? []), ...steered];
    inheritLabels(run, earlier);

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
      tools: (within) => toolsFor([...earlier, run], within),
      splitByView: () => ({
        visible: [
          system,
          question,
          ...cleanViewOf(earlier).flatMap((each) => messagesOf(each, { added: addedTo(each.id) })),
        ],
        hidden: earlier.filter(isForeign).flatMap((each) => messagesOf(each)),
      }),
    };
  };
}
