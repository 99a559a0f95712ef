// Acts in the admin's own name, signed by their own signer. An act is proposed, which shows its event and asks. The
// journal keeps what was shown, and only that is signed.
//
// - proposal.ts: what the question shows, and what a yes is held to;
// - signer.ts: the connection to the signer;
// - follow-list.ts: which follow list an edit may build on;
// - schedule.ts: posts that wait for their date.
import { type ApprovedCall, type AsAdmin, MAX_RECORD_BYTES, type Sent, tagValues } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { readTime } from "@didactyl/skills/tools";
import { byteLength, DAY, DidactylError, keyedQueue, seconds } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { Uses } from "../services.ts";
import { type AdminCommands, adminCommands } from "./commands.ts";
import { FOLLOWS, followListRow, readFollowList } from "./follow-list.ts";
import { approvedIn, proposeEvent, proposeList } from "./proposal.ts";
import { createSchedule, type Schedule, type ScheduleParts } from "./schedule.ts";
import { ADMIN_KINDS, createAdminSigner, type SignerParts } from "./signer.ts";

const MAX_SCHEDULED = 100;
const MAX_DAYS_AHEAD = 366;
/** Leaves room in a record for the key, the id and the signature. */
const MAX_SCHEDULED_BYTES = MAX_RECORD_BYTES - 1000;

export type AsAdminParts = SignerParts & ScheduleParts & Uses<"redact">;

export interface AdminActs extends AsAdmin, Pick<Schedule, "publishDue"> {
  commands: AdminCommands;
}

const refused = (why: string): DidactylError => new DidactylError("bad_post", `Nothing was posted: ${why}`);

export function createAsAdmin(parts: AsAdminParts): AdminActs {
  const { network, timezone, redact } = parts;
  const { clock, outbox, directory, storage } = network;
  const signer = createAdminSigner(parts);
  const schedule = createSchedule(parts, send);
  const queue = keyedQueue();

  async function send(event: NostrEvent): Promise<Sent> {
    const { pubkey } = event;
    const isList = event.kind === FOLLOWS;
    const mentions = isList ? [] : tagValues(event, "p").filter((key) => key !== pubkey);
    const parcel = { events: [event], route: { to: "author", pubkey, mentions } as const };
    // A list takes the place of an older one that is still waiting.
    const added = isList
      ? await outbox.add([{ ...parcel, key: `follows-of-${pubkey}` }], followListRow(pubkey, event))
      : await outbox.add([parcel]);
    const report = await added.report();
    const isRefused = report.answered.length === 0 && report.failed.every(({ temporary }) => !temporary);
    if (isList && isRefused) await storage.write(followListRow(pubkey));
    const lists = await directory.listsOf(pubkey).catch(() => undefined);
    return { ...report, event, relays: lists?.write ?? [] };
  }

  async function dateOf(draft: object, at: string): Promise<{ created_at: number; notes: string[] }> {
    const { ms, notes } = await readTime(at, clock.now(), timezone());
    if (ms > clock.now() + MAX_DAYS_AHEAD * DAY * 1000) throw refused("that is over a year ahead.");
    if (byteLength(JSON.stringify(draft)) > MAX_SCHEDULED_BYTES)
      throw refused(`a scheduled post can have ${MAX_SCHEDULED_BYTES} bytes.`);
    if ((await schedule.list()).length >= MAX_SCHEDULED)
      throw refused(`${MAX_SCHEDULED} posts are scheduled already. Cancel one first.`);
    return { created_at: Math.floor(ms / 1000), notes };
  }

  function sign(call: ApprovedCall): Promise<NostrEvent> {
    return call.once("admin's event", async () => {
      const { event, replaces } = approvedIn(call);
      const created_at = event.created_at ?? Math.max(seconds(clock), (replaces?.created_at ?? 0) + 1);
      const signed = await signer.sign({ ...event, created_at }, call.signal);
      // Signing can take a while, and the admin may use their own app meanwhile.
      if (replaces !== undefined && (await readFollowList(network, event.pubkey))?.id !== replaces?.id) {
        const message =
          "Nothing was changed: the admin's follow list changed while this edit was being signed. Try again.";
        throw new DidactylError("list_changed", message);
      }
      return signed;
    });
  }

  return {
    pubkey: signer.pubkey,
    sign,
    scheduled: schedule.list,
    cancel: schedule.cancel,
    publishDue: schedule.publishDue,
    commands: adminCommands(signer, schedule),

    async propose({ kind, tags, content }, at) {
      const draft = { pubkey: signer.pubkey(), kind, tags, content };
      if (kind === FOLLOWS || !ADMIN_KINDS.includes(kind))
        throw refused(`as the admin I post notes, replies, reposts and reactions, and not kind ${kind}.`);
      // The question would strike it out, and so not show what is signed.
      if (redact(JSON.stringify(draft)) !== JSON.stringify(draft))
        throw refused("it holds a secret, such as an API key.");
      const { created_at, notes } = at === undefined ? { created_at: undefined, notes: [] } : await dateOf(draft, at);
      return proposeEvent({ ...draft, created_at }, timezone(), notes);
    },

    async proposeFollows(change) {
      const pubkey = signer.pubkey();
      const current = await readFollowList(network, pubkey);
      const body = change(current ?? { tags: [], content: "" });
      return (
        body && proposeList({ pubkey, kind: FOLLOWS, tags: body.tags, content: body.content }, current, timezone())
      );
    },

    async publish(call) {
      const { event, replaces } = approvedIn(call);
      // One edit of the list at a time, or two could build on the same version.
      if (replaces !== undefined) return { sent: await queue.run("", async () => send(await sign(call))) };
      const signed = await sign(call);
      const id = await call.once("scheduled as", () =>
        (event.created_at ?? 0) > seconds(clock) ? bytesToHex(randomBytes(4)) : null,
      );
      return id ? { scheduled: await schedule.add(id, signed) } : { sent: await send(signed) };
    },
  };
}
