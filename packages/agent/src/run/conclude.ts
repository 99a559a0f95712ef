import type { Label } from "@didactyl/core";
import type { Parcel } from "@didactyl/nostr";
import type { Changes } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { Outcome } from "../agent.ts";
import type { Base } from "../base.ts";
import type { Journal } from "../journal/journal.ts";
import { ADMIN, type End, type Run } from "../journal/run.ts";
import type { Messenger } from "../messenger.ts";
import { exchangeOf, said } from "../threads/exchange.ts";
import type { Thread, Threads } from "../threads/threads.ts";
import type { Sequel } from "../triggers/firings.ts";
import { questionFor, type Subject } from "./question.ts";

const WITHDRAWN = "[I asked for approval here, and the admin moved on without giving it.]";

/** The ways in which a run speaks. Each is one atomic write of the DM and of all that it settles. */
export interface Conclusions {
  /** Answers and ends a run. `others` were stopped by it, and end with the same answer. */
  finish(run: Run, end: End, others?: Run[]): Promise<void>;
  /** Asks the admin, and leaves the run waiting. */
  ask(run: Run, subject: Subject): Promise<void>;
  /** Ends a run that was waiting. Its question was its answer, so nothing is sent. */
  withdraw(run: Run): Promise<void>;
  /** Ends a run that another runtime has dealt with. */
  discard(run: Run): Promise<void>;
  /** Tells the admin something that code wrote. */
  notify(text: string, changes?: Changes): Promise<void>;
}

export interface ConclusionParts {
  journal: Journal;
  threads: Threads;
  messenger: Messenger;
  /** Hands an outcome to whoever called `ask` with this message. */
  resolve(message: string, outcome: Outcome): void;
  onThreadChange(thread: Thread): void;
  sequelOf(run: Run, end: End): Sequel;
  onEnd(run: Run): void;
}

export function conclusions(base: Base, parts: ConclusionParts): Conclusions {
  const { clock, emit, redact } = base;
  const { journal, threads, messenger } = parts;

  function report(run: Run, result: Pick<Outcome, "status" | "text" | "approval">): void {
    const outcome = {
      ...result,
      text: redact(result.text),
      run: run.id,
      conversation: run.conversation,
      labels: run.labels,
    };
    emit("outcome", outcome);
    for (const asker of [run.asker, run.approver]) if (asker?.via === "api") parts.resolve(asker.id, outcome);
  }

  /** What we tell the admin unasked joins their thread, labels and all, so that they can ask about it. */
  async function joinThread(id: string, texts: string[], labels: Label[], skill?: string): Promise<Changes> {
    const text = skill ? `[No message. Your skill ${JSON.stringify(skill)} ran.]` : "[No message. You wrote first.]";
    const steps = [said(redact(texts.join("\n\n")))];
    return (await threads.open(ADMIN)).add({ id, at: clock.now(), kind: "notice", text, steps, labels });
  }

  /** Worked out once, since an answer that could not be signed or written is tried again. */
  const sequels = new WeakMap<Run, Sequel>();

  async function close(ends: [Run, End][], answers: Parcel[]): Promise<void> {
    const parcels = [...answers];
    const changes: Changes = {};
    const changed = new Set<Thread>();
    for (const [run, end] of ends) {
      const sequel = sequels.get(run) ?? parts.sequelOf(run, end);
      sequels.set(run, sequel);
      Object.assign(changes, sequel.changes, journal.ending(run), ...sequel.runs.map(journal.row));
      for (const text of sequel.reports) parcels.push(...(await messenger.toAdmin(text)));
      const told = run.approver ? [end.text, ...sequel.reports] : sequel.reports;
      if (told.length > 0) {
        Object.assign(changes, await joinThread(run.id, told, run.labels, run.firing?.d));
        changed.add(await threads.open(ADMIN));
      }
      if (!run.plan || run.origin === "trigger") continue;
      const thread = await threads.open(run.conversation);
      Object.assign(changes, thread.add(exchangeOf({ ...run, text: redact(run.text) }, redact(end.text), clock.now())));
      changed.add(thread);
    }
    await messenger.post(parcels, changes);
    for (const [run, end] of ends) {
      journal.forget(run);
      sequels.get(run)?.runs.forEach(journal.add);
      report(run, end);
      for (const text of sequels.get(run)?.reports ?? []) emit("notice", { text: redact(text) });
      parts.onEnd(run);
    }
    changed.forEach(parts.onThreadChange);
  }

  return {
    async finish(run, end, others = []) {
      const stopped: End = { status: "stopped", text: "Stopped before I had finished." };
      const sameReader = ({ asker }: Run): boolean => asker?.from === run.asker?.from && run.asker?.via !== "api";
      const alsoAnswers = others.filter(sameReader).flatMap(({ asker }) => asker?.id ?? []);
      const parcels = await Promise.all([
        run.asker ? messenger.answer(run.asker, end.text, alsoAnswers) : [],
        run.approver ? messenger.answer(run.approver, end.text) : [],
        ...others.map((other) =>
          other.asker && !sameReader(other) ? messenger.answer(other.asker, stopped.text) : [],
        ),
      ]);
      await close([...others.map((other): [Run, End] => [other, stopped]), [run, end]], parcels.flat());
    },

    async ask(run, subject) {
      const asked = questionFor(run, subject, clock.now());
      const question = { ...asked, question: redact(asked.question) };
      const reader = run.origin === "admin" ? run.asker : run.approver;
      const parcels = await (reader
        ? messenger.answer(reader, question.question)
        : messenger.toAdmin(question.question));
      await messenger.post(parcels, journal.row({ ...run, question, approver: undefined }));
      run.question = question;
      const { code, tool, expiresAt } = question;
      const approval = { code, tool, expiresAt, question: question.question };
      report(run, { status: "asking", text: question.question, approval });
      run.approver = undefined;
    },

    async discard(run) {
      const { changes } = parts.sequelOf(run, { status: "stopped", text: "Another runtime has dealt with it." });
      await base.storage.write({ ...changes, ...journal.ending(run) });
      journal.forget(run);
      parts.onEnd(run);
    },

    withdraw: (run) => close([[run, { status: "stopped", text: WITHDRAWN }]], []),

    async notify(text, changes) {
      const parcels = await messenger.toAdmin(text);
      await messenger.post(parcels, { ...changes, ...(await joinThread(bytesToHex(randomBytes(16)), [text], [])) });
      emit("notice", { text: redact(text) });
      parts.onThreadChange(await threads.open(ADMIN));
    },
  };
}
