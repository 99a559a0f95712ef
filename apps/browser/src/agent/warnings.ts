import type { AgentEvents, AgentStatus } from "@didactyl/agent";
import { useEffect, useState } from "preact/hooks";
import type { View } from "./view.ts";

type Warning = Parameters<AgentEvents["warning"]>[0];

/** The status tells of these for as long as they last. */
const IN_THE_STATUS = ["signer_unavailable", "storage"];
/** These tell of a loss, which nothing ends. */
const LOSSES = [
  "crowded_second",
  "event_refused",
  "message_dropped",
  "room_message",
  "trigger_dropped",
  "unreadable_message",
  "wallet",
  "credit",
];
/** No event says when the cause of any other has gone. */
const SHOWN_MS = 60_000;

/** What is wrong just now, and so may be behind a warning. */
function troublesIn({ relays, signerError, storageError }: AgentStatus): string[] {
  return [
    ...(signerError ? ["signer"] : []),
    ...(storageError ? ["storage"] : []),
    ...relays.flatMap(({ url, state, withholdsDms }) => (state !== "connected" || withholdsDms ? [url] : [])),
  ];
}

/** The agent's latest warning, until a trouble that it came with ends, the next message comes, or a minute has passed. */
export function useWarning({ agent, status }: View): { warning?: string; dismiss(): void } {
  const [latest, setLatest] = useState<Warning & { troubles: string[] }>();
  const dismiss = (): void => setLatest(undefined);
  useEffect(
    () =>
      agent.on("warning", (warning) => {
        // A request for sats is an answer in the conversation, where a banner would cover its code.
        if (warning.message.includes("\n\nln")) return;
        if (!IN_THE_STATUS.includes(warning.code)) setLatest({ ...warning, troubles: troublesIn(agent.status()) });
      }),
    [agent],
  );

  const isLoss = latest !== undefined && LOSSES.includes(latest.code);
  const troubles = troublesIn(status);
  const isOver = !isLoss && latest?.troubles.some((each) => !troubles.includes(each));
  useEffect(() => {
    if (!latest || isLoss) return undefined;
    const timer = setTimeout(dismiss, isOver ? 0 : SHOWN_MS);
    const stopListening = agent.on("message", dismiss);
    return () => {
      clearTimeout(timer);
      stopListening();
    };
  }, [agent, latest, isOver]);

  const repeats = [status.signerError, status.storageError].some((error) => error && latest?.message.includes(error));
  return { warning: isOver || repeats ? undefined : latest?.message, dismiss };
}
