// The ways in which a run speaks. Each is one atomic write of what is said and of all that this settles.
import { type Changes, createListeners, type Listeners, union } from "@didactyl/util";
import type { Outcome } from "../agent.ts";
import { type ApprovalRequest, approvalOf, type WriteQuestion } from "../approvals/question.ts";
import { withQuestionNote } from "../approvals/question-notes.ts";
import type { Delivery, MessageRef } from "../channels/channel.ts";
import type { Channels } from "../channels/channels.ts";
import type { DmSender } from "../channels/dm-sender.ts";
import type { Uses } from "../services.ts";
import { exchangeOf } from "../threads/exchange.ts";
import { inRun } from "../threads/names.ts";
import type { Thread, Threads } from "../threads/threads.ts";
import type { Firings, FollowUp } from "../triggers/firings.ts";
import type { Journal } from "./journal.ts";
import type { Notices } from "./notices.ts";
import { withPartialAnswer } from "./partial-answer.ts";
import { asksInPlace, hasThread, policyOf } from "./policy.ts";
import { advance, advanceOnceWritten, askersOf, idsOf } from "./run.ts";
import { ADMIN, type End, type Run, STOPPED } from "./schema.ts";

export interface Outcomes {
  /** Answers and ends a run. `stopped` are runs that it halted, which end in the same write. */
  finish(run: Run, end: End, stopped?: Run[]): Promise<void>;
  /** Asks the admin, and leaves the run waiting. */
  ask(run: Run, request: ApprovalRequest): Promise<void>;
  /** Ends a run that another runtime has dealt with, and says nothing. */
  discard(run: Run): Promise<void>;
  /** Hears of each run that has left the journal. */
  onEnd: Listeners<[Run]>["add"];
}

interface Parts extends Uses<"clock" | "emit" | "redact">, Pick<DmSender, "toAdmin">, Pick<Firings, "followUpOf"> {
  journal: Journal;
  threads: Threads;
  channels: Channels;
  notices: Pick<Notices, "addToThread">;
  writeQuestion: WriteQuestion;
}

/** What a job tells the admin unasked is a late answer to the message that started it. */
const jobTermsOf = ({ job, expiresAt }: Run): { alsoTo?: string; expiresAt?: number } =>
  job ? { alsoTo: job.startedBy, expiresAt } : {};

export function createOutcomes({
  clock,
  writeQuestion,
  emit,
  redact,
  toAdmin,
  followUpOf,
  journal,
  threads,
  channels,
  notices,
}: Parts): Outcomes {
  const ended = createListeners<[Run]>();
  /** Worked out once for a run, since an answer that could not be signed or written is tried again. */
  const followUps = new WeakMap<Run, FollowUp>();

  function outcomeOf(run: Run, { status, text }: Pick<Outcome, "status" | "text">): Outcome {
    const steered = run.steered && { steered: idsOf(run).slice(0, -1) };
    return { status, text: redact(withQuestionNote(run, text)), ...inRun(run), labels: run.labels, ...steered };
  }
  async function reply(to: MessageRef, outcome: Outcome, alsoAnswers: string[] = []): Promise<Delivery> {
    const run = journal.get(outcome.run);
    const others = run?.steered?.unanswered ?? [];
    const delivery = await channels.reply(to, outcome, [...others.map(({ id }) => id), ...alsoAnswers]);
    // By its subject, the outbox can ask whether another runtime has answered meanwhile. A message whose question has
    // expired would look answered by that question.
    const subject = run?.isAnswered ? undefined : JSON.stringify(others.length > 0 ? { ...to, others } : to);
    return { ...delivery, parcels: delivery.parcels?.map((parcel) => ({ ...parcel, subject })) };
  }
  const readersOf = ({ asker, approver }: Run): MessageRef[] => [asker ?? [], approver ?? []].flat();

  /** One message to each reader. Someone who stopped several runs gets one answer for all, unless each has a caller waiting. */
  function replies(run: Run, end: End, stopped: Run[]): Promise<Delivery[]> {
    const isSameReader = ({ channel, from }: MessageRef): boolean =>
      channel === run.asker?.channel && from === run.asker.from && !channels.of(run.asker)?.local;
    const alsoAnswers = stopped
      .flatMap((other) => union(askersOf(other), readersOf(other)))
      .flatMap((to) => (isSameReader(to) ? to.id : []));
    // A channel that cannot reply must not hold up the /stop that is to end its runs.
    const tellStopped = (other: Run): Promise<Delivery>[] =>
      readersOf(other).flatMap((to) =>
        isSameReader(to) ? [] : reply(to, outcomeOf(other, STOPPED)).catch(() => ({})),
      );
    const answers = readersOf(run).map((to) => reply(to, outcomeOf(run, end), alsoAnswers));
    return Promise.all([...answers, ...stopped.flatMap(tellStopped)]);
  }

  /** Adds what the run said to the threads where it belongs. */
  async function addToThreads(run: Run, end: End, reports: string[], changed: Set<Thread>): Promise<Changes> {
    const changes: Changes = {};
    const told = run.approver ? [end.text, ...reports] : reports;
    if (told.length > 0) {
      changed.add(await threads.open(ADMIN));
      Object.assign(changes, notices.addToThread(run.id, told.join("\n\n"), run.labels, run));
    }
    if (!(run.plan || run.steered) || !hasThread(run)) return changes;
    const thread = await threads.open(run.conversation);
    changed.add(thread);
    for (const each of run.steered?.exchanges ?? [])
      Object.assign(changes, thread.add({ ...each, rendered: undefined }));
    const [kept, ending] = end === STOPPED ? withPartialAnswer(run, end) : [run, end];
    const exchange = exchangeOf(
      { ...kept, text: redact(run.text) },
      { ...ending, text: redact(ending.text) },
      clock.now(),
    );
    return { ...changes, ...thread.add(exchange) };
  }

  return {
    onEnd: ended.add,

    async finish(run, end, stopped = []) {
      // A run that stopped others is left as it is, so that a retry finds and ends them again.
      if (stopped.length === 0) advance(run, { type: "finish", end });
      const deliveries = end.isSilent ? [] : await replies(run, end, stopped);
      const ends = [...stopped.map((other) => [other, STOPPED] as const), [run, end] as const];
      const changes: Changes = {};
      const changed = new Set<Thread>();
      for (const [each, itsEnd] of ends) {
        const followUp = followUps.get(each) ?? followUpOf(each, itsEnd);
        followUps.set(each, followUp);
        Object.assign(changes, followUp.changes, journal.removal(each), ...followUp.runs.map(journal.row));
        const about = { labels: each.labels, plan: each.plan, ...jobTermsOf(each) };
        for (const text of followUp.reports) deliveries.push(await toAdmin(text, about));
        Object.assign(changes, await addToThreads(each, itsEnd, followUp.reports, changed));
      }
      const send = await channels.record(deliveries, changes);
      for (const [each, itsEnd] of ends) {
        journal.forget(each);
        followUps.get(each)?.runs.forEach(journal.add);
        emit("outcome", outcomeOf(each, itsEnd));
        for (const text of followUps.get(each)?.reports ?? []) emit("notice", { text: redact(text) });
        ended.emit(each);
      }
      for (const thread of changed) thread.announceChange();
      send();
    },

    async ask(run, request) {
      const { question, labels } = await writeQuestion(run, request);
      const outcome = {
        ...outcomeOf(run, { status: "asking", text: question.question }),
        labels: union(run.labels, labels),
        approval: approvalOf(question),
      };
      const reader = policyOf(run).isAttended ? run.asker : run.approver;
      const delivery = await (reader
        ? reply(reader, outcome)
        : toAdmin(question.question, { ...outcome, ...jobTermsOf(run) }));
      // The caller of `agent.call` may be a program that shows the question to nobody.
      const copies =
        reader?.channel === "api" && policyOf(run).isAttended && !asksInPlace(run)
          ? [await toAdmin(question.question, outcome)]
          : [];
      const send = await advanceOnceWritten(run, { type: "ask", question }, (next) =>
        channels.record([delivery, ...copies], journal.row(next)),
      );
      emit("outcome", outcome);
      send();
    },

    async discard(run) {
      const { changes } = followUpOf(run, { status: "stopped", text: "Another runtime has dealt with it." });
      await channels.record([], { ...changes, ...journal.removal(run) });
      journal.forget(run);
      ended.emit(run);
    },
  };
}
