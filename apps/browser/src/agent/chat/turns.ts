// What the conversation shows. `agent.history()` is the truth. Events, which may be late or missed, add only what it
// lacks: the answer so far, and slash commands, which never join the thread.
import type { InRun, Outcome, PastExchange } from "@didactyl/agent";
import { useLayoutEffect, useState } from "preact/hooks";
import type { View } from "../view.ts";

/** A message and what came of it. */
export interface Turn extends Omit<PastExchange, "labels"> {
  isDm?: boolean;
}

/** A run as its events tell it. */
interface Heard extends Turn {
  /** The turn that was last when this one began. */
  follows?: string;
  /** How the history last had it. */
  seen?: "in hand" | "ended";
}

export interface Turns {
  /** Oldest first. */
  turns: Turn[];
  /** Takes in what `ask` gave for a message, in case its events were missed. */
  noteOutcome(outcome: Outcome, text: string): void;
}

const ADMIN = "admin";
const hasEnded = ({ status }: Pick<Turn, "status">): boolean => status !== "working" && status !== "asking";

function merged(known: PastExchange, heard: Heard | undefined): Turn {
  if (!heard) return known;
  if (hasEnded(known)) return { ...known, isDm: heard.isDm };
  // The history can be a moment behind an outcome.
  const status = hasEnded(heard) ? heard.status : known.status;
  const calls = known.calls.length > 0 ? known.calls : heard.calls;
  return { ...known, status, calls, isDm: heard.isDm, answer: status === "asking" ? "" : heard.answer };
}

function turnsOf(history: PastExchange[], heard: Map<string, Heard>): Turn[] {
  const turns = history.map((known) => merged(known, heard.get(known.id)));
  for (const turn of heard.values()) {
    const known = history.find(({ id }) => id === turn.id);
    if (known) Object.assign(turn, { text: known.text, seen: hasEnded(known) ? "ended" : "in hand" });
    // A turn that was in the thread and no longer is has been summarised, or cleared by /new.
    else if (turn.seen === "ended") heard.delete(turn.id);
    else {
      // One that has left the history is over, even if its outcome was missed.
      const status = turn.seen && !hasEnded(turn) ? "answered" : turn.status;
      turns.splice(turns.findIndex(({ id }) => id === turn.follows) + 1, 0, { ...turn, status });
    }
  }
  return turns;
}

export function useTurns(agent: View["agent"]): Turns {
  const [heard] = useState(() => new Map<string, Heard>());
  const [, redraw] = useState({});

  function update({ run: id, conversation }: InRun, edit: (turn: Heard) => unknown): void {
    // Not at once: a call's result is reported just before the history has it.
    setTimeout(() => redraw({}));
    if (conversation !== ADMIN) return;
    const turn: Heard = heard.get(id) ?? {
      id,
      at: Date.now(),
      kind: "message",
      status: "working",
      text: "",
      answer: "",
      calls: [],
      questions: [],
      follows: turnsOf(agent.history(), heard).findLast((known) => known.id !== id)?.id,
    };
    heard.set(id, turn);
    edit(turn);
  }
  const noteOutcome: Turns["noteOutcome"] = ({ status, text: answer, ...run }, text) =>
    update(run, (turn) => {
      turn.text ||= text;
      // A stopped run's partial answer stays in sight until the history has it.
      const kept = status === "stopped" && turn.answer ? turn.answer : answer;
      if (!hasEnded(turn)) Object.assign(turn, { status, answer: status === "asking" ? "" : kept });
    });

  useLayoutEffect(() => {
    const ends = [
      // The answer to a question comes under the id of the run that asked, whose own text stays.
      agent.on("message", ({ text, via, ...run }) =>
        update(run, (turn) => {
          const { text: known = text } = agent.history().find(({ id }) => id === run.run) ?? {};
          if (!turn.text && known === text) Object.assign(turn, { text, isDm: via !== "api" });
        }),
      ),
      agent.on("text", (event) =>
        update(event, (turn) => hasEnded(turn) || Object.assign(turn, { answer: event.text })),
      ),
      agent.on("call", (event) =>
        update(event, ({ calls }) => calls.push({ ...event, result: "", success: false, status: "running" })),
      ),
      agent.on("result", ({ id, result, success, ...run }) =>
        update(run, ({ calls }) => {
          const call = calls.findLast((each) => each.id === id);
          if (call) Object.assign(call, { result, success, status: success ? "done" : "failed" });
        }),
      ),
      agent.on("outcome", (outcome) => noteOutcome(outcome, "")),
    ];
    return () => {
      for (const end of ends) end();
    };
  }, [agent]);

  return { turns: turnsOf(agent.history(), heard), noteOutcome };
}
