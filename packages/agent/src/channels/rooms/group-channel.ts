// The channel of the NIP-29 groups in the setting `groups`. It follows that setting: a group that is new there is asked
// to let the agent in, and one that is gone is no longer listened to.
import { type Failure, type Filter, tagValues } from "@didactyl/nostr";
import { nameFor } from "@didactyl/skills";
import { backoff, DAY, keyedQueue, messageOf, onAbort, pause, seconds, startOf, within } from "@didactyl/util";
import type { GroupStatus, Outcome } from "../../agent.ts";
import { labelled } from "../../approvals/quoting.ts";
import { addressOf, type Group } from "../../settings/groups.ts";
import { checkedPatch } from "../../settings/paths.ts";
import type { Delivery, MessageRef } from "../channel.ts";
import { createGroupAnswers } from "./group-answers.ts";
import { expiryOf, groupListener } from "./group-listener.ts";
import { groupRelay } from "./group-relay.ts";
import { type Line, MAX_LINES } from "./lines.ts";
import { GROUP } from "./names.ts";
import type { Observer, Receive } from "./on-demand.ts";
import type { ChannelParts } from "./room-channel.ts";

/** How long a start waits for a group's relay that says nothing. */
const PATIENCE_MS = 1000;
const LONGEST_RETRY_MS = 30 * 60_000;
/** A request to join that keeps failing for a reason that may pass is reported after this many attempts. */
const QUIET_ATTEMPTS = 7;
const MAX_REASON_CHARACTERS = 300;

type State = Pick<GroupStatus, "listening" | "refusal">;

export interface GroupChannel {
  /** Listens to the groups in the settings, or only observes them, or neither, by this runtime's role. */
  sync(): Promise<void>;
  list(): Group[];
  stateOf(group: Group): State | undefined;
  /** Gives the relay's refusal. The group is stored unless there is one, or if that says that the request is pending. */
  join(group: Group, code?: string): Promise<{ failure?: Failure; isStored: boolean; isListed?: boolean }>;
  /** The group is dropped whatever its relay says. */
  leave(group: Group): Promise<Failure | undefined>;
  /** What was said in this message's group, oldest first. Undefined if the relay does not tell. */
  recent(message: MessageRef, signal: AbortSignal): Promise<Line[] | undefined>;
  reply(to: MessageRef, outcome: Outcome): Promise<Delivery>;
  answeredSince(via: string, since: number): Promise<string[]>;
}

const keyOf = (group: Group): string => nameFor(`group ${addressOf(group)}`);
/** Undoes `addressOf`. */
const groupAt = (address: string): Group => ({
  relay: address.slice(0, address.indexOf("'")),
  id: address.slice(address.indexOf("'") + 1),
});
const isSame = (a: Group, b: Group): boolean => addressOf(a) === addressOf(b);
/** NIP-29 has a relay refuse a request that waits for review, and say so in words of its own. */
const isPending = ({ reason }: Failure): boolean => /\b(pending|review|approv|await|waiting)/i.test(reason);

export function createGroupChannel(parts: ChannelParts): GroupChannel {
  const { network, people, settingsStore, listeners, memberships, notify } = parts;
  const { pubkey, clock, outbox, warn } = network;
  const following = new Map<string, { listener: Receive | Observer; ended: AbortController; ready: Promise<void> }>();
  const states = new Map<string, State>();
  /** Groups whose relay has just answered the admin's own request to join, with the time of that answer. */
  const asked = new Map<string, number>();
  const queue = keyedQueue();
  const list = (): Group[] => settingsStore.current().groups ?? [];
  const isIn = (group: Group): boolean => list().some((each) => isSame(each, group));
  const setState = (group: Group, change: Partial<State>): void =>
    void states.set(keyOf(group), { listening: false, ...states.get(keyOf(group)), ...change });

  /** Tells the admin what the relay said, once a day for the same words. `what` completes "The relay …". */
  const tell = (group: Group, what: string, said: string): Promise<void> =>
    queue.run("tell", async () => {
      const reason = startOf(said, MAX_REASON_CHARACTERS);
      setState(group, { refusal: reason });
      const row = memberships.get(keyOf(group));
      if (!row || (row.told?.reason === reason && Math.abs(seconds(clock) - row.told.at) < DAY)) return;
      const lines = [
        `The relay ${group.relay} ${what}.`,
        ...labelled("Group", group.id),
        ...labelled("Reason", reason),
      ];
      await notify(lines.join("\n"), undefined, ["foreign"]);
      await memberships.update(keyOf(group), { told: { reason, at: seconds(clock) } });
    });

  const composeAnswer = createGroupAnswers({
    network,
    people,
    isIn,
    onFailure: (group, reason, isFinal) =>
      tell(
        group,
        isFinal ? "refused my answer in a group" : "has not taken my answer in a group, which I keep trying",
        reason,
      ),
  });

  /** Asks until the relay has answered. */
  async function askToJoin(group: Group, signal: AbortSignal, onLetIn: () => void): Promise<void> {
    for (let attempts = 1; !signal.aborted && !memberships.get(keyOf(group))?.hasAsked; attempts++) {
      try {
        const failure = await groupRelay(network, group).join();
        if (signal.aborted) return;
        const isAnswered = !failure?.temporary || isPending(failure);
        if (failure && (isAnswered || attempts === QUIET_ATTEMPTS))
          await tell(group, "has not let me join a group", failure.reason);
        if (isAnswered) await memberships.update(keyOf(group), { hasAsked: true });
        if (!failure) onLetIn();
        if (isAnswered) return;
      } catch (error) {
        if (attempts === 1 && !signal.aborted)
          warn("waiting", `Joining ${addressOf(group)} will be tried again. ${messageOf(error)}`);
      }
      await pause(clock, backoff(attempts, LONGEST_RETRY_MS), signal);
    }
  }

  /** Resolves once the stored messages are in, or the relay has failed. */
  async function listen(group: Group, receive: Receive, signal: AbortSignal): Promise<void> {
    const key = keyOf(group);
    await memberships.enter(key, { since: asked.get(key) ?? seconds(clock), hasAsked: asked.has(key) });
    asked.delete(key);
    const since = (await memberships.since(key)) ?? seconds(clock);
    const listener = groupListener(parts, group);
    return new Promise((resolve) => {
      let stop = (): void => {};
      let isRefused = false;
      function subscribe(): void {
        stop();
        if (signal.aborted) return;
        stop = listener.listen({
          receive,
          since,
          onState(listening) {
            setState(group, { listening, ...(listening && isRefused && { refusal: undefined }) });
            isRefused &&= !listening;
            if (listening) outbox.retry(group.relay);
            if (memberships.get(key)?.hasAsked) resolve();
          },
          onRefused(reason) {
            isRefused = true;
            if (memberships.get(key)?.hasAsked) tell(group, "does not let me read a group", reason).catch(() => {});
          },
        });
      }
      onAbort(signal, () => {
        stop();
        resolve();
      });
      subscribe();
      // A private group is shown to members alone, so it is asked for again.
      void askToJoin(group, signal, subscribe).then(() => states.get(key)?.listening && resolve());
    });
  }

  function follow(group: Group, listener: Receive | Observer): void {
    const ended = new AbortController();
    async function start(): Promise<void> {
      if (typeof listener !== "function")
        return void onAbort(ended.signal, groupListener(parts, group).observe(listener));
      for (let failures = 0; !ended.signal.aborted; failures++) {
        try {
          return await listen(group, listener, ended.signal);
        } catch (error) {
          if (failures === 0)
            warn("waiting", `Listening to ${addressOf(group)} will be tried again. ${messageOf(error)}`);
          await pause(clock, backoff(failures), ended.signal);
        }
      }
    }
    following.set(keyOf(group), { listener, ended, ready: start() });
  }

  function unfollow(key: string): void {
    following.get(key)?.ended.abort();
    following.delete(key);
    states.delete(key);
  }

  let wasActive = false;
  async function sync(): Promise<void> {
    const listener = listeners[GROUP] ?? listeners.observer;
    const wanted = new Map(list().map((group) => [keyOf(group), group]));
    for (const [key, each] of following) if (!wanted.has(key) || each.listener !== listener) unfollow(key);
    for (const [key, group] of wanted) if (listener && !following.has(key)) follow(group, listener);
    const isActive = listeners[GROUP] !== undefined;
    // A write may have been cut off when this runtime last stopped.
    if (isActive && !wasActive) memberships.publish();
    wasActive = isActive;
    if (!isActive) return;
    for (const [key, { members }] of memberships.all())
      if (!members && !wanted.has(key)) await memberships.update(key, { hasLeft: true });
    await within(clock, PATIENCE_MS, Promise.all([...following.values()].map(({ ready }) => ready)));
  }

  const store = (groups: Group[]): Promise<void> => settingsStore.change(checkedPatch({ groups }));

  return {
    sync,
    list,
    stateOf: (group) => states.get(keyOf(group)),

    join: (group, code) =>
      queue.run("settings", async () => {
        const withIt = (): Group[] => (isIn(group) ? list() : [...list(), group]);
        // One group too many is refused before its relay hears of us.
        checkedPatch({ groups: withIt() });
        const relay = groupRelay(network, group);
        const failure = await relay.join(code);
        if (failure && !isPending(failure)) return { failure, isStored: false };
        asked.set(keyOf(group), seconds(clock));
        // It may have been refused until now.
        unfollow(keyOf(group));
        if (!isIn(group)) await store(withIt());
        await memberships.update(keyOf(group), { hasAsked: true, told: undefined });
        await sync();
        return { failure, isStored: true, isListed: await relay.isListed() };
      }),

    leave: (group) =>
      queue.run("settings", async () => {
        await store(list().filter((each) => !isSame(each, group)));
        await sync();
        return groupRelay(network, group).leave();
      }),

    async recent({ via, room }, signal) {
      const relay = groupRelay(network, groupAt(via));
      const read = (filter: Filter): ReturnType<typeof relay.read> => relay.read(filter, signal).catch(() => undefined);
      const events = await read({ limit: MAX_LINES + 1 });
      if (events && room?.parent && !events.some(({ id }) => id === room.parent))
        events.push(...((await read({ ids: [room.parent] })) ?? []));
      return events?.toReversed().map((event) => {
        const { id, pubkey: from, content: text, created_at: createdAt } = event;
        return { id, from, text, createdAt, expiresAt: expiryOf(event) };
      });
    },

    async reply(to, { text }) {
      const group = groupAt(to.via);
      return isIn(group) ? { parcels: [await composeAnswer(group, to, text)] } : {};
    },

    async answeredSince(via, since) {
      const answers = await groupRelay(network, groupAt(via)).read({ authors: [pubkey], since: Math.max(0, since) });
      return (answers ?? []).flatMap((event) => tagValues(event, "e"));
    },
  };
}
