import { execute } from "@didactyl/core";
import { systemClock } from "@didactyl/nostr";

/** Runs one call as the agent does once the gate has passed it. Gives the result's fields and its labels. */
export async function callTool(tool, input, more = {}) {
  const { content, labels } = await execute(tool, tool.input.parse(input), {
    clock: systemClock,
    redact: (text) => text,
    signal: new AbortController().signal,
    labels: [],
    maxOutputBytes: 65_536,
    ...more,
  });
  return { ...JSON.parse(content), labels };
}
