import type { Outcome, PastExchange } from "@didactyl/agent";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { CALLS } from "../requests.ts";
import type { View } from "../view.ts";

export interface Call {
  id: string;
  tool: string;
  arguments: string;
  /** Undefined while it runs. */
  result?: string;
  success?: boolean;
}

/** A message and what came of it. */
export interface Turn extends Pick<PastExchange, "id" | "at" | "kind" | "text" | "answer"> {
  calls: Call[];
  /** Set only for runs that happened while this page was open. */
  status?: Outcome["status"] | "working";
  isDm?: boolean;
}

/** The admin's stored thread, oldest first, merged with what it does not hold: runs under way, and slash commands. */
export function useTurns(agent: View["agent"]): Turn[] {
  const live = useRef(new Map<string, Turn & { recorded?: boolean }>()).current;
  const [, redraw] = useState({});

  useLayoutEffect(() => {
    function update({ run, conversation }: Pick<Outcome, "run" | "conversation">, edit: (turn: Turn) => void): void {
      if (conversation === CALLS || (conversation !== "admin" && !live.has(run))) return;
      const turn = live.get(run) ?? { id: run, at: Date.now(), kind: "message", text: "", answer: "", calls: [] };
      live.set(run, turn);
      turn.status = "working";
      edit(turn);
      redraw({});
    }
    const ends = [
      // The answer to a question comes under the id of the run that asked, whose own text stays.
      agent.on("message", (event) =>
        update(event, (turn) => turn.text || Object.assign(turn, { text: event.text, isDm: event.via !== "api" })),
      ),
      agent.on("text", (event) => update(event, (turn) => Object.assign(turn, { answer: event.text }))),
      agent.on("call", (event) => update(event, (turn) => turn.calls.push({ ...event }))),
      agent.on("result", ({ id, result, success, ...event }) =>
        update(event, ({ calls }) =>
          Object.assign(calls.findLast((call) => call.id === id) ?? {}, { result, success }),
        ),
      ),
      agent.on("outcome", ({ status, text, ...event }) =>
        update(event, (turn) => Object.assign(turn, { status, answer: status === "asking" ? "" : text })),
      ),
    ];
    return () => {
      for (const end of ends) end();
    };
  }, [agent]);

  const turns = new Map<string, Turn>(agent.history().map((exchange) => [exchange.id, exchange]));
  for (const [id, turn] of live) {
    const past = turns.get(id);
    // A turn that was in the thread and no longer is has been summarised, or cleared by /new.
    if (!past && turn.recorded) live.delete(id);
    else turns.set(id, past ? { ...turn, ...past, at: past.kind === "message" ? turn.at : past.at } : turn);
    if (past) Object.assign(turn, { recorded: true, status: turn.status === "working" ? undefined : turn.status });
  }
  return [...turns.values()].sort((a, b) => a.at - b.at);
}
