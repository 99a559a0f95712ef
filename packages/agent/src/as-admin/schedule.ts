// Posts that wait for their date. Each is signed when it is approved, so the signer may be asleep when it falls due, and
// whatever a crash or a second runtime sends again is the same event. Each has a record of its own, which is emptied
// once a relay has the post, all have refused it, or it is cancelled. The outbox alone would not outlast this machine.
import { describeFailures, type Network, type Records, type ScheduledPost, type Sent } from "@didactyl/nostr";
import { eventSchema, type NostrEvent } from "@didactyl/signer-interface";
import { timeIn } from "@didactyl/skills";
import { codeOf, DidactylError, keyedQueue, messageOf, onAbort, seconds, timerSlot } from "@didactyl/util";
import { noteEncode } from "nostr-tools/nip19";
import * as z from "zod";
import { block } from "../approvals/quoting.ts";
import type { Notices } from "../runs/notices.ts";
import type { Uses } from "../services.ts";
import { SCHEDULED } from "./on-demand.ts";

/** The clock is read at least this often, since it may be set and the machine may sleep. */
const RECHECK_MS = 60_000;
const LATE_SECONDS = 5 * 60;

const isRepostKind = (kind: number): boolean => kind === 6 || kind === 16;

const recordSchema = z.looseObject({ version: z.literal(1), event: eventSchema });

export interface Schedule {
  add(id: string, event: NostrEvent): Promise<ScheduledPost>;
  list(): Promise<ScheduledPost[]>;
  cancel(id: string): Promise<ScheduledPost>;
  /** Publishes what is due, and sets a timer for the rest. */
  publishDue(): Promise<void>;
}

export interface ScheduleParts extends Uses<"timezone">, Pick<Notices, "notify"> {
  network: Network;
  records: Records;
  isActive(): boolean;
  /** Has `publishDue` called, and again if it fails. */
  wake(): void;
}

const isSettled = ({ answered, failed }: Sent): boolean =>
  answered.length > 0 || (failed.length > 0 && failed.every(({ temporary }) => !temporary));

function fateOf(sent: Sent): string {
  const { answered, event } = sent;
  if (answered.length > 0) return `is published: nostr:${noteEncode(event.id)}`;
  const why = describeFailures(sent);
  if (!isSettled(sent)) return `has reached no relay yet (${why}). I keep trying.`;
  // Its record was the only copy. A repost's content is someone else's note, which must not enter the thread unmarked.
  const text = isRepostKind(event.kind) ? [] : block(event.content);
  return [`was refused by every relay (${why}).`, ...text].join("\n");
}

export function createSchedule(parts: ScheduleParts, send: (event: NostrEvent) => Promise<Sent>): Schedule {
  const { network, records, timezone, isActive, wake, notify } = parts;
  const { clock, outbox, stopping, warn } = network;
  const queue = keyedQueue();
  const timer = timerSlot(clock);
  onAbort(stopping, timer.clear);
  /** A record's post never changes, and opening it can cost a request to the agent's own signer. */
  const opened = new Map<string, NostrEvent | undefined>();
  /** The posts of which the admin was told that no relay has them yet. */
  const delayed = new Set<string>();

  const recordOf = (id: string) => records.json(SCHEDULED + id, recordSchema);
  const postOf = (id: string, event: NostrEvent): ScheduledPost => ({
    id,
    at: timeIn(event.created_at * 1000, timezone()),
    event,
  });
  const remove = (id: string): Promise<unknown> => records.edit(SCHEDULED + id, () => "").then(() => opened.delete(id));

  async function open(id: string): Promise<NostrEvent | undefined> {
    try {
      return (await recordOf(id).peek())?.event;
    } catch (error) {
      if (codeOf(error) !== "unreadable_record") throw error;
      warn("scheduled", messageOf(error));
      return undefined;
    }
  }

  async function list(): Promise<ScheduledPost[]> {
    const posts: ScheduledPost[] = [];
    for (const id of records.names(SCHEDULED).map((name) => name.slice(SCHEDULED.length))) {
      const event = opened.has(id) ? opened.get(id) : await open(id);
      opened.set(id, event);
      if (event) posts.push(postOf(id, event));
    }
    return posts.sort((a, b) => a.event.created_at - b.event.created_at);
  }

  async function publish({ id, at, event }: ScheduledPost): Promise<void> {
    // Another runtime may have cancelled it.
    if (!(await recordOf(id).read()) || !isActive()) return;
    const late = seconds(clock) - event.created_at > LATE_SECONDS ? ", which I could not send on time," : "";
    const sent = await send(event);
    if (isSettled(sent)) await remove(id);
    if (isSettled(sent) || !delayed.has(id)) await notify(`Your post for ${at}${late} ${fateOf(sent)}`);
    if (!isSettled(sent)) delayed.add(id);
  }

  return {
    list,
    async add(id, event) {
      // After a crash the record may be there, or even have been emptied, and either way it stays as it is.
      const text = JSON.stringify({ version: 1, event });
      await records.edit(SCHEDULED + id, (current) => (current === undefined ? text : undefined), { fresh: true });
      return postOf(id, event);
    },
    async cancel(typed) {
      const id = typed.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
      return queue.run(id, async () => {
        const post = (await list()).find((each) => each.id === id);
        if (!post) throw new DidactylError("not_found", "No scheduled post has that id. It may have been published.");
        await remove(id);
        if (post.event.created_at > seconds(clock)) return post;
        outbox.cancel(post.event.id);
        const message = "I will not send that post again. But its time had come, so a relay may have it already.";
        throw new DidactylError("too_late", message);
      });
    },
    async publishDue() {
      const posts = await list();
      const waits = posts.map(({ event }) => event.created_at * 1000 - clock.now());
      // One that is due is sent again then, unless a relay has taken it.
      const next = waits.find((ms) => ms > 0) ?? RECHECK_MS;
      if (posts.length > 0 && !stopping.aborted) timer.set(Math.min(next, RECHECK_MS), wake);
      for (const post of posts.filter((_, index) => (waits[index] ?? 0) <= 0))
        await queue.run(post.id, () => publish(post));
    },
  };
}
