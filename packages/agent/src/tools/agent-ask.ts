import { defineTool, type Tool } from "@didactyl/core";
import { parsePublicKey } from "@didactyl/signer-interface";
import { within } from "@didactyl/util";
import * as z from "zod";
import type { AwaitedAnswers } from "../channels/awaited-answers.ts";
import type { DmSender } from "../channels/dm-sender.ts";
import type { Journal } from "../runs/journal.ts";
import type { Uses } from "../services.ts";

/** How many agents a request may pass through. */
const MAX_HOPS = 3;
const MAX_WAIT_SECONDS = 600;

interface Parts extends Uses<"pubkey" | "clock" | "people"> {
  journal: Journal;
  sender: DmSender;
  awaited: AwaitedAnswers;
}

export function agentAskTool({ pubkey, clock, people, journal, sender, awaited }: Parts): Tool {
  function otherAgent(text: string): string {
    const key = parsePublicKey(text);
    if (key === pubkey) throw new Error("That is your own key.");
    if (people.tierOf(key) === "admin") throw new Error("That is your admin. Just answer, or send a DM.");
    return key;
  }
  return defineTool({
    name: "agent_ask",
    description: "Send another agent a DM and wait for its answer. It must list you among its peers.",
    group: "agents",
    reads: ["foreign"],
    needs: ["running"],
    resumable: true,
    timeoutMs: (MAX_WAIT_SECONDS + 30) * 1000,
    input: z.object({
      agent: z.string().describe("Its npub"),
      message: z.string().min(1).max(8000),
      timeout_seconds: z.number().positive().max(MAX_WAIT_SECONDS).default(120),
    }),
    effect: ({ agent }) => ({ effect: "send", recipients: [otherAgent(agent)] }),
    describe: ({ agent }) => ({
      summary: "ask another agent",
      arguments: {
        agent: { label: "To", person: otherAgent(agent) },
        message: "My text",
        timeout_seconds: "Seconds to wait",
      },
    }),
    async run({ agent, message, timeout_seconds }, call) {
      const to = otherAgent(agent);
      const run = journal.get(call.run);
      call.reads([]);
      if (run?.asker?.from === to)
        throw new Error("That agent is waiting for your answer, so it cannot take a question.");
      const hops = (run?.hops ?? 0) + 1;
      if (hops > MAX_HOPS)
        throw new Error(`This request has already passed through ${MAX_HOPS} agents. Answer it yourself.`);
      const { id, parcels, deadline } = await call.once("question", async () => ({
        ...(await sender.compose({ to, text: message, tags: [["hops", String(hops)]] })),
        deadline: clock.now() + timeout_seconds * 1000,
      }));
      await awaited.expect(id, to, deadline);
      // A question that nobody waits for any more is not sent late.
      await sender.send(parcels.map((parcel) => ({ ...parcel, expires: deadline / 1000 })));
      const answer = await within(clock, Math.max(2000, deadline - clock.now()), awaited.answerTo(id, call.signal));
      await awaited.forget(id);
      if (answer === undefined) {
        throw new Error(
          `No answer came in ${timeout_seconds} s. It may be offline, or may not list you as a peer. It may still act on the message.`,
        );
      }
      call.reads(["foreign"]);
      return { answer };
    },
  });
}
