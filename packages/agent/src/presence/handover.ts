// Keeps a runtime from repeating the work of another, or of its own later self if its journal is an old copy.
//
// An answer shows on the relays that its message was dealt with. What does not show there is in runs-record.ts. A
// runtime that has just become active checks both before it works on anything from before that moment, and before an
// answer leaves that has waited in its outbox since then.
import { isSignerAway, MAX_CLOCK_SKEW, type Network, type Records, type Store } from "@didactyl/nostr";
import { elapsed, HOUR, keyedQueue, parseJson, seconds } from "@didactyl/util";
import * as z from "zod";
import type { MessageRef } from "../channels/channel.ts";
import type { Channels } from "../channels/channels.ts";
import type { Journal } from "../runs/journal.ts";
import { policyOf } from "../runs/policy.ts";
import { answerOnly, askersOf, idsOf, markBegun } from "../runs/run.ts";
import { messageRefSchema, type Run } from "../runs/schema.ts";
import type { Claim } from "./claims.ts";
import type { Presence } from "./presence.ts";
import { createRunsRecord } from "./runs-record.ts";

/** After this many failed searches for answers, risking a second answer is better than leaving a message unanswered. */
const SEARCH_RETRIES = 10;
/** An event can reach a relay this long after its date, and a firing be recorded this long after it fell due. */
const OVERLAP_MS = 30_000;
const MAX_NOTED = 5000;
/** The adoption list, and public and private skills. */
const SKILL_KINDS = [10123, 31123, 31124];

/** The further messages in the subject of a steered run's answer. */
const othersSchema = z.object({ others: z.array(messageRefSchema) });

export interface Handover {
  /** Call on a change of role. `other` is the runtime that is active, or was since this one last was. */
  reset(other: { firedUntil?: number } | undefined): void;
  /** Whether the run came by a channel that no other runtime hears. */
  isLocal(run: Run): boolean;
  mayWorkOn(run: Run): boolean;
  /** Whether some runtime has answered this message. Only a message from before `reset` costs a request. */
  wasAnswered(message: MessageRef): Promise<boolean>;
  /** Notes that another runtime was seen to answer the DM with this id. */
  noteAnswered(id: string): void;
  isKnownAnswered(id: string): boolean;
  /** Whether some runtime has ended the firing with this id. */
  hasEnded(id: string): Promise<boolean>;
  /** How far another runtime got with this run, if it had it at all. The run lets go of messages that were answered. */
  progressElsewhere(run: Run): Promise<"done" | "begun" | undefined>;
  /** Waits until this runtime is known to be the active one. */
  beforeAnswer(run: Run, signal: AbortSignal): Promise<void>;
  /** The same, and tells the relays that the run is about to act. */
  beforeEffect(run: Run, signal: AbortSignal): Promise<void>;
  onRunEnd(run: Run): void;
  /** The time in milliseconds before which this runtime has nothing left to fire. */
  firedHereUntil(): number;
  /** The same for the runtime of this claim, as far as the relays show. */
  firedUntil(last: Claim | undefined): Promise<number>;
}

interface Parts {
  network: Network;
  store: Store;
  records: Records;
  journal: Journal;
  channels: Channels;
  presence: Presence;
}

export function createHandover({ network, store, records, journal, channels, presence }: Parts): Handover {
  const { clock, outbox } = network;
  const record = createRunsRecord(network, records, journal, presence);
  const queue = keyedQueue();
  const fromBeforeStart = new WeakSet(journal.runs());
  /** Firings that we had in hand, and that another runtime has gone past since. */
  const passed = new WeakSet<Run>();
  /** Steered runs, some of whose messages another runtime has run by themselves. Going on could repeat what it did. */
  const overtaken = new WeakSet<Run>();
  const answered = new Set<string>();
  const noted = new Set<string>();
  /** For each channel and protocol, how far back the answers have been fetched. */
  const fetchedSince = new Map<string, number>();
  let lastReset = { seconds: 0, elapsed: Number.NEGATIVE_INFINITY, margin: 0 };
  let retriesLeft = 0;
  const isLocal = ({ asker }: Pick<Run, "asker">): boolean => channels.of(asker)?.local === true;

  /** Whether a message of this date may have been handled elsewhere. The clock may have been set since the reset. */
  function isUncertain({ createdAt }: MessageRef): boolean {
    // Such a message was taken in before the clock was set back.
    if (createdAt > seconds(clock) + MAX_CLOCK_SKEW) return true;
    const byTodaysClock = Math.floor((clock.now() - (elapsed(clock) - lastReset.elapsed)) / 1000);
    return createdAt <= Math.max(lastReset.seconds, byTodaysClock) + lastReset.margin;
  }

  async function wasAnswered(message: MessageRef): Promise<boolean> {
    const { channel, id, via, createdAt } = message;
    if (noted.has(id)) return true;
    if (presence.isSole || isLocal({ asker: message }) || !isUncertain(message)) return false;
    // One search finds the DM answers in both protocols.
    const scope = channel === "dm" ? channel : `${channel} ${via}`;
    await queue.run(scope, async () => {
      // By the hour, so that messages with ever earlier dates do not each cost a search.
      const since = Math.floor((createdAt - MAX_CLOCK_SKEW) / HOUR) * HOUR;
      if (since >= (fetchedSince.get(scope) ?? Number.POSITIVE_INFINITY)) return;
      const asOf = lastReset;
      // The last attempt makes do with any one relay.
      const ids = await channels
        .of(message)
        ?.answeredSince?.(via, since, presence.knowsOfOthers() && retriesLeft > 0)
        .catch((error) => {
          if (isSignerAway(error) || retriesLeft-- > 0) throw error;
          return [];
        });
      for (const each of ids ?? []) answered.add(`${channel} ${each}`);
      if (asOf === lastReset) fetchedSince.set(scope, since);
    });
    return answered.has(`${channel} ${id}`);
  }

  async function unansweredOf(messages: MessageRef[]): Promise<MessageRef[]> {
    const were = await Promise.all(messages.map(wasAnswered));
    return messages.filter((_, index) => !were[index]);
  }

  const firedHereUntil = (): number =>
    Math.min(
      clock.now() - OVERLAP_MS,
      // An open question stays with the runtime that asked it.
      ...journal.runs().flatMap(({ firing, question }) => (firing?.due && !question ? firing.due - 1 : [])),
    );

  const beforeAnswer: Handover["beforeAnswer"] = async (run, signal) => {
    if (!isLocal(run)) await presence.untilConfirmed(signal);
  };

  async function judge(subject: string): Promise<"send" | "wait" | "drop"> {
    const message = messageRefSchema.safeParse(parseJson(subject)).data;
    if (!message || presence.isSole) return "send";
    if (!presence.isActive() && !presence.status().activeElsewhere) return "wait";
    const { others = [] } = othersSchema.safeParse(parseJson(subject)).data ?? {};
    // A second answer to some of a steered run's messages is better than none to the rest.
    if ((await unansweredOf([...others, message])).length === 0) return "drop";
    const asOf = lastReset;
    return (await presence.confirm()) && asOf === lastReset ? "send" : "wait";
  }
  outbox.screenWith({ judge, isYielding: () => presence.status().activeElsewhere !== undefined });

  return {
    isLocal,
    wasAnswered,
    beforeAnswer,
    firedHereUntil,
    reset(other) {
      answered.clear();
      fetchedSince.clear();
      // What is in hand came before now, even if a slow clock says otherwise.
      const inHand = other ? journal.runs().flatMap(askersOf) : [];
      const latest = Math.max(seconds(clock), ...inHand.map(({ createdAt }) => createdAt));
      lastReset = { seconds: latest, elapsed: elapsed(clock), margin: other ? MAX_CLOCK_SKEW : -1 };
      retriesLeft = other || presence.knowsOfOthers() ? SEARCH_RETRIES : 0;
      for (const run of journal.runs())
        if (run.firing?.due && run.firing.due < (other?.firedUntil ?? 0) && !run.question && !run.approver)
          passed.add(run);
    },
    noteAnswered(id) {
      noted.add(id);
      if (noted.size > MAX_NOTED) noted.delete(noted.values().next().value ?? "");
    },
    isKnownAnswered: (id) => noted.has(id),
    hasEnded: async (id) => (await record.progressOf(id)) === "done",
    // A viewer may be looking at a copy of a running agent's journal, whose runs are that agent's to finish.
    mayWorkOn: (run) =>
      presence.isActive() || (isLocal(run) && (presence.status().role !== "viewer" || !fromBeforeStart.has(run))),
    async progressElsewhere(run) {
      if (presence.isSole || isLocal(run)) return undefined;
      // The answer that the relays hold for a run whose question expired is that question.
      const askers = askersOf(run);
      const open = run.isAnswered ? askers : await unansweredOf(askers);
      if (open.length < askers.length) {
        if (open.length === 0) return "done";
        answerOnly(run, open);
        overtaken.add(run);
      }
      if (overtaken.has(run)) return "begun";
      if (run.asker && !askers.some(isUncertain)) return undefined;
      if (passed.has(run)) return "done";
      const progress = await Promise.all(idsOf(run).map(record.progressOf));
      return progress.find((each) => each === "done" || each === "begun");
    },
    async beforeEffect(run, signal) {
      await beforeAnswer(run, signal);
      if (isLocal(run) || presence.isSole || (run.begun && (await record.progressOf(run.id)) && !record.isUnsent()))
        return;
      markBegun(run);
      await journal.saveStep(run, signal);
      // A crowd's marks must not go ahead of the admin's answers.
      await record.addBegun(idsOf(run), signal, !policyOf(run).isPublic);
      await beforeAnswer(run, signal);
    },
    onRunEnd({ id, firing, end }) {
      // A look at an unchanged page can be repeated, so it is worth a write only to a runtime that waits for it.
      if (!presence.isSole && firing && (!end?.isSilent || presence.knowsOfOthers()))
        record.addDone(id, firedHereUntil());
    },
    async firedUntil(last) {
      const claimed = last?.firedUntil ?? (last?.at ?? clock.now()) - OVERLAP_MS;
      if (last?.released || last?.version === 1) return Math.min(clock.now(), claimed);
      // A schedule has not missed the times from before it was made.
      const edits = SKILL_KINDS.flatMap((kind) => store.list(kind)).map(({ created_at }) => created_at * 1000);
      return Math.min(clock.now(), Math.max(claimed, (await record.firedUntil()) ?? 0, ...edits));
    },
  };
}
