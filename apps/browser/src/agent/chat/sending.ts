import { createListeners } from "@didactyl/util";
import { useLayoutEffect, useState } from "preact/hooks";
import { type Draft, useDraft } from "../../ui/drafts.ts";
import type { View } from "../view.ts";
import type { Turns } from "./turns.ts";

/** A message from the box, until `ask` has given its outcome. */
export interface Outgoing {
  id: string;
  /** The agent's public key. */
  to: string;
  text: string;
  /** The ids of the turns before it. One that has ended has no `askId`, so it is known as a new one with this text. */
  after: Set<string>;
  /** `lost` means that `ask` rejected. The agent may have the message all the same. */
  state: "sending" | "arrived" | "lost";
}

export interface Sending {
  /** The messages that the agent is not yet known to have, oldest first. */
  underWay: Outgoing[];
  /** Rejects unless the agent is known to have the message. The same text is then safe to send again. */
  send(text: string): Promise<void>;
}

/** Kept outside the view, so that it lasts through a look at another agent. */
const outgoing = new Set<Outgoing>();
const changed = createListeners();

function noteArrival(askId: string | undefined): void {
  for (const message of outgoing) if (message.id === askId && message.state === "sending") message.state = "arrived";
}

/** The draft without a message that was put back into it, unless that has been edited. */
function without(sent: string, draft: Draft): Draft {
  const text = draft.text.trim();
  return `${text}\n`.startsWith(`${sent}\n`) ? { text: text.slice(sent.length).trim() } : draft;
}

export function useSending({ agent, status }: View, { turns, noteOutcome }: Turns): Sending {
  const [, redraw] = useState({});
  useLayoutEffect(() => changed.add(() => redraw({})), []);
  useLayoutEffect(() => agent.on("message", ({ askId }) => noteArrival(askId)), [agent]);
  for (const { askId } of turns) noteArrival(askId);
  const inState = (state: Outgoing["state"]): Outgoing[] =>
    [...outgoing].filter((each) => each.to === status.pubkey && each.state === state);

  // A message that turns up after all leaves the box, and the same words are from then on a new message.
  const [, editDraft] = useDraft(status.pubkey);
  useLayoutEffect(() => {
    for (const message of inState("lost")) {
      const isThere = turns.some(({ id, text }) => text === message.text && !message.after.has(id));
      if (isThere && outgoing.delete(message)) editDraft((draft) => without(message.text, draft));
    }
  });

  async function send(text: string): Promise<void> {
    const earlier = inState("lost").find((each) => each.text === text);
    // Only the next message can be a retry. A later one with an old id would be dropped as a repeat.
    for (const lost of inState("lost")) outgoing.delete(lost);
    const { id, after } = earlier ?? { id: crypto.randomUUID(), after: new Set(turns.map((turn) => turn.id)) };
    const message: Outgoing = { id, to: status.pubkey, text, after, state: "sending" };
    outgoing.add(message);
    changed.emit();
    try {
      noteOutcome(await agent.ask(text, { id: message.id }), text);
    } catch (error) {
      if (message.state === "sending") {
        message.state = "lost";
        throw error;
      }
    } finally {
      if (message.state !== "lost") outgoing.delete(message);
      changed.emit();
    }
  }

  return { send, underWay: inState("sending") };
}
