// When a client writes: one request at a time, again if it gets no reply, and from time to time to say that it watches.
import { type Clock, elapsed, messageOf, timerSlot } from "@didactyl/util";
import { type Port, timingOf } from "./port.ts";
import { type Request, VERSION } from "./protocol.ts";

/** A watch outlasts two renewals that are lost or late. */
const RENEWALS_WATCHED = 2.5;

export interface Requests {
  send(): void;
  /** Sends one now if the client watches, and otherwise makes a renewal due. */
  sendOnceWatching(): void;
  /** Sends one if a renewal is due. */
  renew(): void;
  /** Takes the server's word on a request. False if that is an old one, which says nothing of the present. */
  onHeard(number: number): boolean;
  isAwaitingReply(): boolean;
  /** Sends no more. With `leave`, one last request tells the server so. */
  stop(leave: boolean): Promise<void>;
}

interface Parts {
  client: string;
  port: Port;
  clock: Clock;
  contents(): Pick<Request, "server" | "whole" | "calls">;
  isWatching(): boolean;
  onSilence(reason: string): void;
}

export function createRequests({ client, port, clock, contents, isWatching, onSilence }: Parts): Requests {
  const timer = timerSlot(clock);
  let number = 0;
  let heard = 0;
  let silences = 0;
  let sentAt = Number.NEGATIVE_INFINITY;
  let state: "idle" | "sending" | "again" | "stopped" = "idle";

  async function transmit(fields: ReturnType<typeof contents>, watchMs: number): Promise<void> {
    const request: Request = { version: VERSION, type: "request", client, number: ++number, watchMs, ...fields };
    await port.send(JSON.stringify(request));
  }

  function renew(): void {
    if (state !== "idle" || (heard < number && silences === 0)) return;
    const left = sentAt + timingOf(port).renewMs - elapsed(clock);
    if (left > 0) timer.set(left, renew);
    else if (isWatching()) send();
  }

  function giveUp(reason: string): void {
    silences = 2;
    onSilence(reason);
    renew();
  }

  function awaitReply(): void {
    timer.set(timingOf(port).patienceMs, () => (++silences < 2 ? send() : giveUp("The agent does not answer.")));
  }

  function onSent(failure?: string): void {
    if (state === "stopped") return;
    const isWanted = state === "again";
    state = "idle";
    if (isWanted) send();
    else if (heard === number) renew();
    else if (failure) giveUp(failure);
    else awaitReply();
  }

  function send(): void {
    if (state === "sending") state = "again";
    if (state !== "idle") return;
    [state, sentAt] = ["sending", elapsed(clock)];
    timer.clear();
    transmit(contents(), Math.round(timingOf(port).renewMs * RENEWALS_WATCHED)).then(
      () => onSent(),
      (error) => onSent(messageOf(error)),
    );
  }

  return {
    send,
    sendOnceWatching() {
      if (isWatching()) send();
      else sentAt = Number.NEGATIVE_INFINITY;
    },
    renew,
    isAwaitingReply: () => heard < number && silences < 2,
    onHeard(acknowledged) {
      if (acknowledged <= heard || acknowledged > number) return false;
      [heard, silences] = [acknowledged, 0];
      renew();
      return true;
    },
    async stop(leave) {
      state = "stopped";
      timer.clear();
      if (leave) await transmit({ whole: false, calls: [] }, 0).catch(() => {});
    },
  };
}
