import type { Protocol } from "@didactyl/nostr";
import { DAY, messageOf, readKey, seconds } from "@didactyl/util";
import * as z from "zod";
import type { Base } from "../base.ts";
import type { Messenger } from "../messenger.ts";

const KEY = "meta/strangers-told";
/** New keys cost nothing, so there is a limit for all strangers together. */
const MAX_PER_DAY = 100;

export interface Stranger {
  from: string;
  protocol: Protocol;
}

/** Returns a function that sends `security.stranger_reply`, if there is one, once a day to each stranger. */
export async function strangerReplier(base: Base, messenger: Messenger): Promise<(stranger: Stranger) => void> {
  const { storage, clock, settings, warn } = base;
  let told = (await readKey(storage, KEY, z.array(z.tuple([z.string(), z.number()])))) ?? [];

  async function reply({ from, protocol }: Stranger, text: string, expires: number): Promise<void> {
    const { parcels } = await messenger.compose({ to: from, text, protocol, tags: [["automatic"]] });
    const theirs = parcels.slice(0, 1).map((parcel) => ({ ...parcel, expires }));
    await messenger.post(theirs, { [KEY]: JSON.stringify(told) });
  }

  return (stranger) => {
    const text = settings().security?.stranger_reply;
    if (!text?.trim()) return;
    const now = seconds(clock);
    told = told.filter(([, at]) => at > now - DAY);
    if (told.length >= MAX_PER_DAY || told.some(([key]) => key === stranger.from)) return;
    told.push([stranger.from, now]);
    reply(stranger, text, now + 600).catch((error) => warn("stranger_reply", messageOf(error)));
  };
}
