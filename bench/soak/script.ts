// What the soak's model does. A message that steers a run follows a fixed line, and the request before it is still open.
import type { Message } from "@didactyl/core";
import { call, type chatCompletionsHandler } from "@didactyl/core/testing";

const PAUSED = /^\[I paused here/;
const HELD = /It did not run, because the admin has sent a new message/;
const MISDATED = /Every relay refused it.*too far ahead/;
/** Between the texts of the messages in one answer. */
export const AND = " | ";

/** All since the last answer. */
function unanswered(messages: Message[]): Message[] {
  const isAnswer = (each: Message): boolean =>
    each.role === "assistant" && !each.calls?.length && !PAUSED.test(each.content);
  return messages.slice(messages.findLastIndex(isAnswer) + 1);
}

/** Makes the post for each open "post" message, one a turn, and then answers with "re: " and all their texts. */
export function soakScript(wait: (seconds: number) => Promise<void>): Parameters<typeof chatCompletionsHandler>[0] {
  return async ({ request, results }) => {
    await wait(Math.random());
    // A post that every relay refused was not sent. A wrong clock is corrected within three minutes.
    if (MISDATED.test(results.at(-1) ?? "")) await wait(70);
    const open = unanswered(request.messages);
    const texts = open.flatMap(({ role, content }) =>
      role === "user" ? content.replace(/^<context>.*?<\/context>\n\n/s, "").slice(0, 100) : [],
    );
    const posted = open.flatMap((each, at) => {
      const [made] = (each.role === "assistant" && each.calls) || [];
      const result = open[at + 1]?.content ?? "";
      return made && !HELD.test(result) && !MISDATED.test(result) ? [JSON.parse(made.arguments).content] : [];
    });
    const due = texts.find((text) => text.startsWith("post") && !posted.includes(text));
    return due ? call("nostr_post", { kind: 1, content: due }) : `re: ${texts.join(AND)}`;
  };
}
