import type { RelayStatus } from "@didactyl/nostr";
import type { AgentStatus } from "../agent.ts";
import type { Base } from "../base.ts";
import type { Budget } from "../budget.ts";
import { ADMIN } from "../journal/run.ts";
import type { Thread, Threads } from "../threads/threads.ts";
import type { Commands } from "./commands.ts";

const DAYS_SHOWN = 7;

export function relayLines(relays: RelayStatus[]): string[] {
  return relays.map(({ url, state, reason }) => `- ${url}: ${state}${reason ? ` (${reason.slice(0, 200)})` : ""}`);
}

export interface StateParts {
  status(): AgentStatus;
  budget: Budget;
  threads: Threads;
  onThreadChange(thread: Thread): void;
}

/** /status, /usage and /new. */
export function stateCommands(
  { storage, settings }: Base,
  { status, budget, threads, onThreadChange }: StateParts,
): Commands {
  const count = (number: number): string => number.toLocaleString("en");
  return {
    status: {
      help: "/status: my model, relays and work in hand",
      run() {
        const { npub, model, relays, runs, unsent, approvals, role } = status();
        return [
          npub,
          ...(role === "active"
            ? []
            : ["This runtime is not the active one, so it takes no DMs and fires no triggers."]),
          `Model: ${model ?? "none"}`,
          `Runs in hand: ${runs - 1}. Events not yet sent: ${unsent}.`,
          ...approvals.map(({ tool, code }) => `Waiting for you: ${tool}, code ${code}`),
          "Relays:",
          ...relayLines(relays),
        ].join("\n");
      },
    },
    usage: {
      help: "/usage: tokens and sats spent, by day",
      run: () =>
        [
          `Daily budget: ${count(budget.dailyTokens())} tokens, ${count(settings().budget?.daily_sats ?? 0)} sats.`,
          ...budget
            .days()
            .slice(0, DAYS_SHOWN)
            .map(
              ({ date, requests, input, output, sats }) =>
                `${date}: ${count(input + output)} tokens (${count(input)} in, ${count(output)} out), ` +
                `${count(requests)} requests, ${count(sats)} sats`,
            ),
        ].join("\n"),
    },
    new: {
      help: "/new: start a clean thread",
      async run() {
        const thread = await threads.open(ADMIN);
        await storage.write(thread.replace(thread.all(), []));
        onThreadChange(thread);
        return "Started a new thread.";
      },
    },
  };
}
