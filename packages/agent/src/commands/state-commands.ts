import type { RelayStatus } from "@didactyl/nostr";
import type { AgentStatus, DayUsage, GroupStatus } from "../agent.ts";
import { DEFAULT_DAILY_SATS } from "../credit/names.ts";
import { type Budget, NO_PRICE } from "../models/budget.ts";
import { formatUsd } from "../models/usd.ts";
import type { Uses } from "../services.ts";
import type { Threads } from "../threads/threads.ts";
import type { Commands } from "./commands.ts";
import { newThreadCommand } from "./new-thread.ts";

const DAYS_SHOWN = 7;

export function relayLines(relays: RelayStatus[]): string[] {
  return relays.map(({ url, state, reason, withholdsDms }) => {
    const detail = withholdsDms ?? reason;
    return `- ${url}: ${state}${withholdsDms ? ", but delivers no DMs" : ""}${detail ? ` (${detail.slice(0, 200)})` : ""}`;
  });
}

function groupLine({ relay, id, listening, refusal }: GroupStatus): string {
  const said = refusal ? `. Its relay said: ${JSON.stringify(refusal)}` : "";
  return `- ${id} on ${relay}: ${listening ? "listening" : "not listening"}${said}`;
}

const count = (number: number): string => number.toLocaleString("en");

function usageLine({ date, requests, input, cached, output, usd, sats, thinkingSats }: DayUsage): string {
  const tokens = `${count(input + output)} tokens (${count(input)} in, ${count(cached)} of them cached, ${count(output)} out)`;
  const spent = thinkingSats
    ? `${count(thinkingSats)} sats for thinking, ${count(sats)} sats in payments`
    : `${count(sats)} sats`;
  return `${date}: ${tokens}, ${count(requests)} requests, ${usd === undefined ? "" : `${formatUsd(usd)}, `}${spent}`;
}

interface Parts extends Uses<"storage" | "settings"> {
  status(): AgentStatus;
  budget: Budget;
  threads: Threads;
}

/** /status, /usage and /new. */
export function stateCommands({ storage, settings, status, budget, threads }: Parts): Commands {
  return {
    status: {
      help: "/status: my model, relays and work in hand",
      run(_, { reads }) {
        const { npub, model, relays, groups, runs, unsent, approvals, role } = status();
        if (groups?.some(({ refusal }) => refusal)) reads(["foreign"]);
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
          ...(groups ? ["Groups:", ...groups.map(groupLine)] : []),
        ].join("\n");
      },
    },
    usage: {
      help: "/usage: tokens and money spent, by day",
      run() {
        const { daily_usd, daily_sats = 0 } = settings().budget ?? {};
        const { pay } = settings().llm ?? {};
        const days = budget.days().slice(0, DAYS_SHOWN);
        const dollars = daily_usd === undefined ? "" : `${formatUsd(daily_usd)}, `;
        const lastUsed = days.find(({ requests }) => requests > 0);
        const isUnpriced = dollars && lastUsed && lastUsed.usd === undefined;
        return [
          `Daily budget: ${count(budget.dailyTokens())} tokens, ${dollars}${count(daily_sats)} sats.`,
          ...(pay ? [`For thinking: ${count(pay.daily_sats ?? DEFAULT_DAILY_SATS)} sats more.`] : []),
          ...(isUnpriced ? [NO_PRICE] : []),
          ...days.map(usageLine),
        ].join("\n");
      },
    },
    ...newThreadCommand({ storage, threads }),
  };
}
