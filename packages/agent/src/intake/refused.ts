import { timeIn } from "@didactyl/skills";
import type { MessageRef } from "../channels/channel.ts";

const MAX_NAMED = 20;

/** Each completes "One message was …". */
const REASONS = {
  stale: "over 24 hours old on arrival",
  early: "dated before my journal begins, and had no answer on the relays",
  future: "dated over 15 minutes ahead of my clock",
  expired: "already expired on arrival",
};

/** A message of the admin's that is not run because of its date. */
export interface Refused {
  reason: keyof typeof REASONS;
  message: MessageRef;
  text: string;
}

function lineOf({ message, text }: Refused, timezone: string): string {
  // The sender chose the date, and it may be past any that can be shown.
  const time = message.createdAt < 1e11 ? timeIn(message.createdAt * 1000, timezone) : "an impossible date";
  // The notice does not expire, so it must not repeat a text that does.
  if (message.expiresAt !== undefined) return `- ${time}: [an expiring message]`;
  const start = [...text.slice(0, 200).replace(/\s+/g, " ")].slice(0, 80).join("");
  return `- ${time}: ${start}${start.length < text.length ? "…" : ""}`;
}

/** The notice that names these messages, with a paragraph for each reason. */
export function noticeOf(refused: Refused[], timezone: string): string {
  const paragraphs = Object.entries(REASONS).flatMap(([reason, words]) => {
    const group = refused.filter((each) => each.reason === reason);
    if (group.length === 0) return [];
    const count = group.length === 1 ? "One message was" : `${group.length} messages were`;
    const isClock = reason === "future" || (reason === "early" && group.some(({ message }) => message.lag));
    return [
      `${count} ${words}, so I did not act.${isClock ? " Check your clock and mine." : ""} Send again what you still want.` +
        (group.length > MAX_NAMED ? ` These are the last ${MAX_NAMED}.` : ""),
      ...group.slice(-MAX_NAMED).map((each) => lineOf(each, timezone)),
    ].join("\n");
  });
  return paragraphs.join("\n\n");
}
