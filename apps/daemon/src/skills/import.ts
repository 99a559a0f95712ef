import { setTimeout as sleep } from "node:timers/promises";
import type { Agent } from "@didactyl/agent";
import type { SkillFile } from "@didactyl/skills/file";
import { DidactylError, messageOf, plural } from "@didactyl/util";
import { withAgent } from "../control/with-agent.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";
import { printErr, say } from "../terminal/text.ts";
import { findSkills } from "./find.ts";
import { type ReadSkill, readSkill } from "./read.ts";

const PATIENCE_MS = 2000;
const POLL_MS = 100;

/** Other runtimes list their own tools in `tools`. If none of them exists here, the field is not meant for us. */
export async function withoutForeignTools<File extends SkillFile>(agent: Agent, file: File): Promise<File> {
  const { tools, ...draft } = file.draft;
  const names = [tools ?? []].flat().flatMap((text) => text.match(/[^\s,]+/g) ?? []);
  if (names.length === 0 || draft.trigger || draft.triggers) return file;
  for (const name of names) {
    const { errors } = await agent.preview("", { d: "tool check", content: name, tools: [name] });
    if (errors.length === 0) return file;
  }
  return {
    ...file,
    draft,
    notes: [...file.notes, `Its tools do not exist here, and were left out: ${names.join(", ")}.`],
  };
}

async function importSkill(agent: Agent, read: ReadSkill, mayPublish: boolean): Promise<void> {
  const { draft, extra, files, notes } = await withoutForeignTools(agent, read);
  const { pubkey } = agent.status();
  const isPublic = agent.skills().some((skill) => skill.d === draft.d && skill.author === pubkey && !skill.private);
  if (draft.private === false && !isPublic && !mayPublish) {
    throw new DidactylError(
      "would_publish",
      'It says "private: false", which lets anyone read it. Add --public, or remove that line.',
    );
  }
  const saved = await agent.importSkill({ draft, extra, files });
  const withFiles = files.length > 0 ? `, with ${plural(files.length, "file")}` : "";
  say(`${saved.replaced ? "Replaced" : "Imported"} ${draft.d} (${saved.private ? "private" : "public"})${withFiles}.`);
  for (const time of saved.next_firings?.slice(0, 1) ?? []) say(`  It next fires ${time}.`);
  for (const note of [...notes, ...(saved.warnings ?? [])]) say(`  ${note}`);
}

/** A skill that is refused does not hold up the others. */
export function importSkills(typed: string[], flags: HomeFlags & { public?: boolean }): Promise<void> {
  return withAgent(locateHome(flags), async (agent) => {
    let refused = 0;
    function refuse(path: string, error: unknown): void {
      printErr(`${path}: ${messageOf(error)}`);
      process.exitCode = 1;
      refused++;
    }
    const paths = typed.flatMap((path) => {
      try {
        const found = findSkills(path);
        for (const note of found.notes) say(note);
        return found.paths;
      } catch (error) {
        refuse(path, error);
        return [];
      }
    });
    const sources = new Map<string, string>();
    for (const path of new Set(paths)) {
      try {
        const read = readSkill(path);
        const earlier = sources.get(read.draft.d);
        if (earlier) throw new DidactylError("bad_skill", `${earlier} has the same name. Rename one of them.`);
        await importSkill(agent, read, flags.public ?? false);
        sources.set(read.draft.d, path);
      } catch (error) {
        refuse(path, error);
      }
    }
    if (sources.size > 1)
      say(`${plural(sources.size, "skill")} stored${refused > 0 ? `, and ${refused} refused` : ""}.`);
    await reportUnsent(agent);
  });
}

/** Waits for as long as relays keep taking events, so that a second home finds all that a quick relay can hold. */
async function reportUnsent(agent: Agent): Promise<void> {
  let unsent = agent.status().unsent;
  for (let idleMs = 0; unsent > 0 && idleMs < PATIENCE_MS; idleMs += POLL_MS) {
    await sleep(POLL_MS);
    if (agent.status().unsent < unsent) idleMs = 0;
    unsent = agent.status().unsent;
  }
  if (unsent > 0)
    say(
      `All of it works in this home now. Relays have yet to take ${plural(unsent, "event")}, which the running agent sends.`,
    );
}
