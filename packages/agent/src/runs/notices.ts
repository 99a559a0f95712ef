import type { Label } from "@didactyl/core";
import type { Changes } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import type { Channels } from "../channels/channels.ts";
import type { DmSender } from "../channels/dm-sender.ts";
import type { Uses } from "../services.ts";
import { said } from "../threads/exchange.ts";
import type { Thread } from "../threads/threads.ts";
import type { Run } from "./schema.ts";

/** What the admin is told unasked. It joins their thread, labels and all, so that they can ask about it. */
export interface Notices {
  /** Tells the admin something that code wrote, with `changes` in the same write. `labels` are those of what it quotes. */
  notify(text: string, changes?: Changes, labels?: Label[]): Promise<void>;
  /** Adds a notice to the thread, and leaves the write to the caller. `run` is the one whose report it is. */
  addToThread(id: string, text: string, labels: Label[], run?: Run): Changes;
}

interface Parts extends Uses<"clock" | "emit" | "redact">, Pick<DmSender, "toAdmin"> {
  channels: Channels;
  adminThread: Thread;
}

export function createNotices({ clock, emit, redact, toAdmin, channels, adminThread }: Parts): Notices {
  const addToThread: Notices["addToThread"] = (id, text, labels, run) => {
    const skill = run?.firing?.d;
    const other = run?.job ? "Your background job ended." : "You wrote first.";
    const cause = `[No message. ${skill ? `Your skill ${JSON.stringify(skill)} ran.` : other}]`;
    const steps = [said(redact(text))];
    const about = {
      labels,
      rulings: run?.rulings,
      ...(run?.job && { sawPrivate: run.sawPrivate, expiresAt: run.expiresAt }),
    };
    return adminThread.add({ id, at: clock.now(), kind: "notice", text: cause, steps, ...about });
  };
  return {
    addToThread,
    async notify(text, changes, labels = []) {
      const delivery = await toAdmin(text, { labels });
      await channels.record([delivery], { ...changes, ...addToThread(bytesToHex(randomBytes(16)), text, labels) });
      emit("notice", { text: redact(text) });
      adminThread.announceChange();
    },
  };
}
