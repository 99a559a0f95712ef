import { createListeners } from "@didactyl/util";
import { useLayoutEffect, useState } from "preact/hooks";
import type { View } from "../view.ts";
import type { Turns } from "./turns.ts";

/** A message from the box, until `ask` has given its outcome. */
export interface Outgoing {
  id: string;
  /** The agent's public key. */
  to: string;
  text: string;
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

export function useSending({ agent, status }: View, { turns, noteOutcome }: Turns): Sending {
  const [, redraw] = useState({});
  useLayoutEffect(() => changed.add(() => redraw({})), []);
  useLayoutEffect(() => agent.on("message", ({ askId }) => noteArrival(askId)), [agent]);
  for (const { askId } of turns) noteArrival(askId);
  const inState = (state: Outgoing["state"]): Outgoing[] =>
    [...outgoing].filter((each) => each.to === status.pubkey && each.state === state);

  async function send(text: string): Promise<void> {
    const earlier = inState("lost").find((each) => each.text === text);
    if (earlier) outgoing.delete(earlier);
    const message: Outgoing = { id: earlier?.id ?? crypto.randomUUID(), to: status.pubkey, text, state: "sending" };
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
