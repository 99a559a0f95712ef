import type { StateSummary } from "@didactyl/agent/settings";
import { type Survey, surveyRelays } from "@didactyl/nostr/backup";
import { plural } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import { printErr } from "../terminal/text.ts";

/** Asks the relays for the agent's events, and names on stderr those that did not answer. */
export async function surveyAndReport(...query: Parameters<typeof surveyRelays>): Promise<Survey> {
  const survey = await surveyRelays(...query);
  for (const { relay, reason } of survey.failed) printErr(`${relay} did not answer (${reason.slice(0, 200)}).`);
  return survey;
}

export function describeState({ admin, model, records, skills, unreadable }: StateSummary): string {
  const held = (number: number): string => (number > 0 ? plural(number, "record") : "none");
  return [
    `Admin:         ${admin ? npubEncode(admin) : "none"}`,
    `Model:         ${model ?? "none"}`,
    `Memory:        ${held(records.memory)}`,
    `Tasks:         ${held(records.tasks)}`,
    `Conversation:  ${held(records.conversation)}`,
    `Other records: ${records.other || "none"}`,
    `Skills:        ${skills || "none"}`,
    ...unreadable.map((d) => `The record "${d}" cannot be read, and is left as it is.`),
  ]
    .map((line) => `  ${line}`)
    .join("\n");
}
