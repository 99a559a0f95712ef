// A text that is too long for one event. Its start stays in the event, and the rest goes in a bundle.

import type { PackedFile } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { startOf } from "@didactyl/util";
import type { Skill } from "../skill.ts";
import { unseal } from "./archive.ts";
import { mirrored } from "./parts.ts";
import { CONTINUED } from "./reference.ts";

const START_CHARACTERS = 2000;

export function splitText(text: string): { start: string; rest: PackedFile[] } {
  const start = startOf(text, START_CHARACTERS);
  const bytes = new TextEncoder().encode(text.slice(start.length));
  return { start: start + CONTINUED, rest: [{ path: "rest.md", bytes }] };
}

export function joinText(skill: Skill, [rest]: PackedFile[]): Skill {
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(rest?.bytes);
  return { ...skill, template: skill.body.content.slice(0, -CONTINUED.length) + text };
}

/** The skill with its whole text, or undefined while the local copy of our records lacks some of it. */
export async function withWholeText(host: Host, skill: Skill): Promise<Skill | undefined> {
  const sealed = skill.rest && (await mirrored(host, skill.rest));
  return skill.rest && sealed && joinText(skill, await unseal(sealed, skill.rest.key));
}
