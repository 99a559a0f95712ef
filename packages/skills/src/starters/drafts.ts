// The ready-made skills. Once adopted they are ordinary skills of the agent's own, so a later release never changes them.
// Each may only read, which is why none of their runs has to ask for approval.
import type { SkillDraft } from "../draft.ts";

export const STARTER_NAMES = ["digest", "alert", "replies"] as const;
export type StarterName = (typeof STARTER_NAMES)[number];

export interface Starter {
  /** A command that adopts it. */
  example: string;
  /** A schedule names no time zone, so that it follows the agent's. The alert's triggers come from its words. */
  draft: SkillDraft & { description: string; tools: string[] };
}

const PLAIN = "Write plain text for a phone, with names and no handles, in your admin's language if you know it.";

export const STARTERS: Record<StarterName, Starter> = {
  digest: {
    example: "/digest",
    draft: {
      d: "morning-digest",
      description: "Each morning, what the people you follow have posted.",
      trigger: "cron",
      filter: "0 8 * * *",
      tools: ["nostr_feed"],
      notify: "admin",
      content: `# Morning digest

Call nostr_feed once, with \`{"since": "24h"}\`.

Write your admin a digest of the result: up to five topics, the most discussed first. Give each two sentences and the
names of those who wrote about it. Leave out greetings and small talk. If the result says that notes were left out or
relays did not answer, end with one line that says so. ${PLAIN}

If there are no notes, or your admin follows nobody, answer only NOTHING. If the call fails otherwise, say why.`,
    },
  },
  alert: {
    example: "/alert WORD, WORD",
    draft: {
      d: "word-alert",
      description: "At once, when someone you follow posts one of your words.",
      tools: [],
      notify: "admin",
      content: `# Word alert

The user message is a note that holds a word which your admin has asked to hear about. \`matched\` is that word, and
\`readable\` is the note with its author's name. Tell them who wrote it and what it says, in two sentences at most.
Quote a short note whole. End with its \`link\`, copied exactly, on a line of its own.
${PLAIN}

If the word is there only by accident, as part of an unrelated word or of a link, answer only NOTHING.`,
    },
  },
  replies: {
    example: "/replies",
    draft: {
      d: "replies-and-zaps",
      description: "Each evening, who replied to you, mentioned you or zapped you.",
      trigger: "cron",
      filter: "0 18 * * *",
      tools: ["nostr_notifications"],
      notify: "admin",
      content: `# Replies and zaps

Call nostr_notifications once, with \`{"since": "24h", "of": "admin"}\`.

Tell your admin who replied to them or mentioned them, and what each said, with those who wait for an answer first. Then
give the zaps, with senders and sats, and the reactions and reposts as one count. If the result says that something was
left out, end with one line that says so. ${PLAIN}

If there is nothing, answer only NOTHING. If the call fails, say why.`,
    },
  },
};
