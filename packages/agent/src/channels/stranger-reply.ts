import type { Protocol } from "@didactyl/nostr";
import { DAY, messageOf, readKey, seconds } from "@didactyl/util";
import * as z from "zod";
import type { Uses } from "../services.ts";
import { AUTOMATIC, type DmSender } from "./dm-sender.ts";

const KEY = "meta/strangers-told";
/** New keys cost nothing, so there is a limit for all strangers together. */
const MAX_PER_DAY = 100;

export interface Stranger {
  from: string;
  protocol: Protocol;
}

/** Returns a function that sends `security.stranger_reply`, if there is one, once a day to each stranger. */
export async function openStrangerReply(
  { storage, clock, settings, warn }: Uses<"storage" | "clock" | "settings" | "warn">,
  sender: DmSender,
): Promise<(stranger: Stranger) => void> {
  let told = (await readKey(storage, KEY, z.array(z.tuple([z.string(), z.number()])))) ?? [];

  async function reply({ from, protocol }: Stranger, text: string, expires: number): Promise<void> {
    const { parcels } = await sender.compose({ to: from, text, protocol, tags: [[AUTOMATIC]] });
    const theirs = parcels.slice(0, 1).map((parcel) => ({ ...parcel, expires }));
    await sender.send(theirs, { [KEY]: JSON.stringify(told) });
  }

  return (stranger) => {
    const text = settings().security?.stranger_reply;
    if (!text?.trim()) return;
    const now = seconds(clock);
    told = told.filter(([, at]) => Math.abs(now - at) < DAY);
    if (told.length >= MAX_PER_DAY || told.some(([key]) => key === stranger.from)) return;
    told.push([stranger.from, now]);
    reply(stranger, text, now + 600).catch((error) => warn("stranger_reply", messageOf(error)));
  };
}
