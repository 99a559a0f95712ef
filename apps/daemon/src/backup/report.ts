import type { StateSummary } from "@didactyl/agent/settings";
import type { Report } from "@didactyl/nostr";
import { plural } from "@didactyl/util";
import { npubEncode } from "nostr-tools/nip19";
import { tell } from "../terminal/text.ts";

export function tellSilent({ failed }: Report): void {
  for (const { relay, reason } of failed) tell(`${relay} did not answer (${reason.slice(0, 200)}).`);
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
