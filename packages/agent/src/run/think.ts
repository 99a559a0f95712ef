import { runLoop } from "@didactyl/core";
import { nameFor } from "@didactyl/skills";
import { abortable, messageOf, union } from "@didactyl/util";
import type { Base } from "../base.ts";
import type { Budget } from "../budget.ts";
import type { Journal } from "../journal/journal.ts";
import type { End, Run } from "../journal/run.ts";
import { type Models, NO_MODEL } from "../models.ts";
import type { Threads } from "../threads/threads.ts";
import { withWholeText } from "./answer.ts";
import type { Attachments } from "./attachments.ts";
import type { Dispatch } from "./dispatch.ts";
import type { Toolbox } from "./offer.ts";
import type { Omissions } from "./omissions.ts";
import type { Planner } from "./prompt.ts";
import type { Subject } from "./question.ts";
import type { PromptBuilder } from "./request.ts";
import { standingOf } from "./standing.ts";

export interface ThinkParts {
  journal: Journal;
  threads: Threads;
  models: Models;
  budget: Budget;
  toolbox: Toolbox;
  plan: Planner;
  buildPrompt: PromptBuilder;
  omissions: Omissions;
  attachments: Attachments;
  dispatch: Dispatch;
  maxTurns: number;
  /** Whether anyone listens to the answer as it is written. */
  isStreamed(): boolean;
}

/** Takes a run as far as it can go: to its end, or to a question for the admin. Rejects only when `signal` fires. */
export type Think = (run: Run, signal: AbortSignal) => Promise<End | Subject>;

/** The tools that had their turn, which the admin should know of when a run ends badly. */
function workDone({ steps }: Run): string {
  const succeeded = new Set(
    steps.flatMap((s) => (s.role === "tool" && s.content.startsWith('{"success":true') ? s.callId : [])),
  );
  const calls = steps.flatMap((step) => (step.role === "assistant" && step.calls) || []);
  const names = union(calls.filter(({ id }) => succeeded.has(id)).map(({ name }) => name));
  return names.length > 0 ? `\n\nThese calls did go through: ${names.join(", ")}.` : "";
}

export function thinker(base: Base, parts: ThinkParts): Think {
  const { pubkey, storage, people, emit, redact, warn } = base;
  const { journal, threads, models, budget, toolbox, attachments, buildPrompt, omissions, maxTurns } = parts;

  async function think(run: Run, signal: AbortSignal): Promise<End | Subject> {
    await toolbox.load();
    const thread = run.origin === "trigger" ? undefined : await threads.open(run.conversation);
    const setAside = run.plan ? {} : (thread?.setAsideIfIdle() ?? {});
    if (Object.keys(setAside).length > 0) await storage.write(setAside);
    // A template's calls are judged by these labels too.
    run.labels = union(run.labels, ...(thread?.view(Infinity) ?? []).map(({ labels }) => labels));

    const plan = run.plan ?? (await abortable(parts.plan(run, signal, { thread }), signal));
    if (!plan) return { status: "stopped", text: "The skill was removed before its turn came." };
    run.plan = plan;
    if (plan.verbatim) return { status: "answered", text: plan.verbatim };
    const model = models.catalog().pick(plan.llm ?? []);
    if (!model) return failure(run, NO_MODEL);
    await attachments.read(run, signal);
    let prompt = await buildPrompt(run, plan, model, thread, signal);

    let subject: Subject | undefined;
    const end = await runLoop({
      model: budget.metered(model),
      prompt: prompt.messages,
      async shorten() {
        prompt = await buildPrompt(run, plan, model, thread, signal);
        return prompt.messages;
      },
      cacheKey: nameFor(`${pubkey} ${run.conversation}`),
      onOmit: (omission) => omissions.note(model.name, omission),
      steps: run.steps,
      parameters: plan.parameters,
      maxTurns,
      signal,
      tools: (room) => prompt.tools(room),
      async dispatch(call) {
        const standing = standingOf(run, prompt.earlier, people, budget.satsLeft(), prompt.added);
        const outcome = await parts.dispatch(run, { ...call, maxBytes: prompt.maxResultBytes }, standing, signal);
        if (!("action" in outcome)) return outcome.content;
        subject = outcome;
        return undefined;
      },
      async record(step) {
        run.steps.push(withWholeText(step));
        if (step.role === "assistant" && step.foreign) run.labels = union(run.labels, ["foreign"]);
        // A final answer is recorded with its DM, in one write.
        if (step.role === "tool" || step.calls?.length) await journal.save([run]);
      },
      onText: parts.isStreamed()
        ? (text) => emit("text", { run: run.id, conversation: run.conversation, text: redact(text) })
        : undefined,
    });
    if (subject) return subject;
    if (end.status === "answered") {
      const text = run.steps.at(-1)?.content ?? "";
      return text.trim() ? { status: "answered", text } : failure(run, "The model gave a blank answer.");
    }
    return { status: "limit", text: `I reached my limit of ${maxTurns} turns before I was finished.${workDone(run)}` };
  }

  /** The reason can name the endpoint or the account, so only the admin hears it. */
  function failure(run: Run, reason: string): End {
    const forAdmin = run.origin === "admin" || run.origin === "trigger";
    return { status: "failed", text: forAdmin ? reason + workDone(run) : "I cannot answer just now. Try again later." };
  }

  return (run, signal) =>
    think(run, signal).catch((error) => {
      signal.throwIfAborted();
      warn("run_failed", messageOf(error));
      return failure(run, `I could not finish that. ${messageOf(error)}`);
    });
}
