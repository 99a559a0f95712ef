// Makes a thread valid for any server, whichever model wrote it and however badly.

import { type Fields, isFields, parseJson, pickFields } from "@didactyl/util";
import type { ApiMessage } from "../apis/api.ts";
import { splitExchanges } from "../fit.ts";
import type { AssistantMessage, Message, UserMessage } from "../model.ts";
import { isPortableId, LONG_IDS, uniqueIds } from "./call-ids.ts";
import type { Quirks } from "./quirks.ts";

const IMAGE_NOTE = "[An image was attached here, but this model could not read it.]";

export function withoutImages(message: UserMessage): UserMessage {
  return message.images?.length ? { role: "user", content: `${message.content}\n\n${IMAGE_NOTE}`.trim() } : message;
}

/** Whether a message's `native` fields go back. `owner` names the endpoint and the model that is being asked. */
export function isReplayed({ native }: AssistantMessage, owner: string, quirks: Quirks): boolean {
  return native?.provider === owner && !quirks.staleReasoning.has(native);
}

function withoutBadExchanges(messages: Message[], { badExchanges }: Quirks): Message[] {
  if (badExchanges.size === 0) return messages;
  const { system, earlier, current } = splitExchanges(messages);
  return [...system, ...earlier.filter(([first]) => !badExchanges.has(first?.content ?? "")).flat(), ...current];
}

function withSystemAsUser(messages: ApiMessage[]): ApiMessage[] {
  const system = messages.filter(({ role }) => role === "system").map(({ content }) => content);
  const [first, ...rest] = messages.filter(({ role }) => role !== "system");
  return first ? [{ ...first, content: [...system, first.content].join("\n\n") }, ...rest] : [];
}

export function portableTranscript(messages: Message[], owner: string, quirks: Quirks): ApiMessage[] {
  const claimId = uniqueIds();
  let unanswered: { original: string; id: string; name: string }[] = [];

  function assistant(message: AssistantMessage): ApiMessage | undefined {
    const isOwn = isReplayed(message, owner, quirks);
    const replayed = (fields?: Fields): Fields | undefined =>
      isOwn && fields ? pickFields(fields, (name) => !quirks.refused.has(`message.${name}`)) : undefined;
    unanswered = [];
    const calls = (message.calls ?? []).map((call) => {
      const isTaken = quirks.refused.has(LONG_IDS) ? /^[a-z\d]{9}$/i.test(call.id) : isOwn || isPortableId(call.id);
      const id = claimId(isTaken ? call.id : "");
      const name = call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
      unanswered.push({ original: call.id, id, name });
      const args = isFields(parseJson(call.arguments)) ? call.arguments : "{}";
      return { id, name, arguments: args, native: replayed(call.native) };
    });
    const content = message.content.trim() ? message.content : "";
    return content || calls.length > 0
      ? { role: "assistant", content, calls, native: replayed(message.native?.fields) }
      : undefined;
  }

  const portable = withoutBadExchanges(messages, quirks)
    .map((message): ApiMessage | undefined => {
      if (message.role === "system") return message;
      if (message.role === "user") return quirks.noImages ? withoutImages(message) : message;
      if (message.role === "assistant") return assistant(message);
      const call = unanswered.find(({ original }) => original === message.callId);
      unanswered = unanswered.filter((each) => each !== call);
      return call && { role: "tool", callId: call.id, name: call.name, content: message.content };
    })
    .filter((message) => message !== undefined);
  return quirks.noSystem ? withSystemAsUser(portable) : portable;
}
