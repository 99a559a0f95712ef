import { createListeners, type Listeners, messageOf } from "@didactyl/util";
import type { Agent, AgentEvents } from "./agent.ts";

type Name = keyof AgentEvents;
export type Emit = <Each extends Name>(name: Each, ...event: Parameters<AgentEvents[Each]>) => void;

export interface Events extends Pick<Agent, "on"> {
  emit: Emit;
  isHeard(name: Name): boolean;
}

/** Events only report, so a listener that throws or rejects becomes a warning and cannot derail a run. */
export function createEvents(): Events {
  const all: { [Each in Name]?: Listeners<[unknown]> } = {};
  const emit: Emit = (name, ...[event]) => all[name]?.emit(event);
  return {
    emit,
    isHeard: (name) => Boolean(all[name]?.count()),
    on(name, listener) {
      const failed = (error: unknown): unknown =>
        name !== "warning" && emit("warning", { code: "listener", message: messageOf(error) });
      const listeners = all[name] ?? createListeners();
      all[name] = listeners;
      return listeners.add((event) => void (async () => listener(event as never))().catch(failed));
    },
  };
}
