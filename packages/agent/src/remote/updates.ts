// Collects what a server has to tell, and sends it in as few updates as the port's timing asks for.
import { type Clock, elapsed, type Fields, timerSlot } from "@didactyl/util";
import type { AgentEvents } from "../agent.ts";
import { type Port, timingOf } from "./port.ts";
import { type Result, type Update, VERSION } from "./protocol.ts";
import { changesFrom, type SentState, serialised } from "./state.ts";

/** Past this, the oldest are dropped. The state that goes with them is still whole. */
const MAX_WAITING_EVENTS = 200;

export interface Updates {
  addEvent(name: keyof AgentEvents, event: unknown, isAwaited: boolean): void;
  addResult(result: Result): void;
  /** Answers a client's request. */
  acknowledge(client: string, number: number, whole: boolean): void;
  /** Sends an update if the state has changed. */
  refresh(): void;
  /** Drops all that waits. */
  clear(): void;
}

interface Parts {
  server: string;
  port: Port;
  clock: Clock;
  state(): Fields;
  /** Strikes secrets out of a string. */
  redact(text: string): string;
}

export function createUpdates({ server, port, clock, state, redact }: Parts): Updates {
  const { gatherMs, pushMs } = timingOf(port);
  const timer = timerSlot(clock);
  const nothing = (): Pick<Update, "whole" | "events" | "results" | "heard"> => ({
    whole: false,
    events: [],
    results: [],
    heard: [],
  });
  let waiting = nothing();
  let due: "soon" | "later" | undefined;
  let mayHaveChanged = false;
  let isSending = false;
  let sentAt = Number.NEGATIVE_INFINITY;
  let sent: SentState | undefined;
  let number = 0;

  function plan(when: NonNullable<typeof due>): void {
    if (due === "soon" || due === when) return;
    due = when;
    if (!isSending) timer.set(when === "soon" ? gatherMs : Math.max(gatherMs, sentAt + pushMs - elapsed(clock)), send);
  }

  function nextUpdate(): string | undefined {
    const current = mayHaveChanged || !sent ? serialised(state()) : sent;
    const changes = changesFrom(waiting.whole ? undefined : sent, current);
    const body = { ...waiting, state: changes };
    [waiting, sent, mayHaveChanged] = [nothing(), current, false];
    if ([body.events, body.results, body.heard, Object.keys(changes)].every(({ length }) => length === 0)) return;
    sentAt = elapsed(clock);
    const update: Update = { version: VERSION, type: "update", server, number: ++number, ...body };
    return JSON.stringify(update, (_, value: unknown) => (typeof value === "string" ? redact(value) : value));
  }

  async function send(): Promise<void> {
    [due, isSending] = [undefined, true];
    try {
      const text = nextUpdate();
      if (text) await port.send(text);
    } catch {
      // A client that hears nothing asks again, and one that finds an update missing asks for the whole state.
    }
    const next = due;
    [due, isSending] = [undefined, false];
    if (next) plan(next);
  }

  function changed(when: NonNullable<typeof due>): void {
    mayHaveChanged = true;
    plan(when);
  }

  return {
    addEvent(name, event, isAwaited) {
      const { events } = waiting;
      const runOf = (each: unknown): unknown => (each as { run?: string }).run;
      // Streamed text is the answer so far, so only the newest counts, and it changes nothing else.
      const older = name === "text" ? events.findLastIndex(([, other]) => runOf(other) === runOf(event)) : -1;
      if (events[older]?.[0] === "text") events.splice(older, 1);
      if (events.push([name, event]) > MAX_WAITING_EVENTS) events.shift();
      if (name === "text") plan("later");
      else changed(isAwaited ? "soon" : "later");
    },
    addResult(result) {
      if (!waiting.results.includes(result)) waiting.results.push(result);
      changed("soon");
    },
    acknowledge(client, heard, whole) {
      waiting.heard.push([client, heard]);
      waiting.whole ||= whole;
      changed("soon");
    },
    refresh: () => changed("later"),
    clear() {
      timer.clear();
      [waiting, due] = [nothing(), undefined];
    },
  };
}
