import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { EncodedFile, SkillState } from "@didactyl/agent";
import { formatSkillFile, pathFault } from "@didactyl/skills/file";
import { DidactylError, messageOf, plural, union } from "@didactyl/util";
import { withAgent } from "../control/with-agent.ts";
import { makePrivateFolder, resolvePath, writePrivate } from "../home/files.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";
import { printErr, say } from "../terminal/text.ts";
import { find, write } from "./inspect.ts";
import { mainFileIn } from "./read.ts";

/** Reminders cannot be exported: they are sent without a model, and a skill file has no field for that. */
const isReminder = ({ d, triggers }: SkillState): boolean => d.startsWith("reminder-") && triggers[0]?.trigger === "at";

/** The agent's key in a filter becomes "me" again, so that the file suits another agent too. */
function exportedFile(skill: SkillState, pubkey: string): string {
  const triggers = skill.triggers.map(({ trigger, filter }) => ({
    trigger,
    filter: filter.replace(/"(authors|#p)":\[[^\]]*\]/g, (people) => people.replaceAll(pubkey, "me")),
  }));
  return formatSkillFile({ ...skill, triggers, offered: skill.offered ?? false });
}

const percent = (character: string): string => `%${character.charCodeAt(0).toString(16).padStart(2, "0")}`;

function nameOf({ d, files }: SkillState): string {
  const name = d.replace(/[/\\:*?"<>|%\p{Cc}]/gu, percent);
  return files ? name.replace(/^[. ]/, percent) : `${name}.md`;
}

/** Fills a new folder and then swaps it in, so that no link in an old one is followed and no old file stays. */
function writeFolder(folder: string, text: string, files: EncodedFile[]): void {
  if (existsSync(folder) && !mainFileIn(folder))
    throw new DidactylError("bad_file", `${folder} exists and is no skill's folder, so it is not replaced.`);
  makePrivateFolder(dirname(folder));
  const draft = mkdtempSync(`${folder}.`);
  try {
    writePrivate(join(draft, "SKILL.md"), text);
    for (const { path, base64, executable } of files) {
      const fault = pathFault(path);
      if (fault) throw new DidactylError("bad_skill", `A file cannot be written: ${fault}.`);
      mkdirSync(dirname(join(draft, path)), { recursive: true, mode: 0o700 });
      writeFileSync(join(draft, path), base64, { encoding: "base64", flag: "wx", mode: executable ? 0o700 : 0o600 });
    }
    rmSync(folder, { recursive: true, force: true });
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

export function exportSkills(names: string[], flags: HomeFlags & { out?: string; force?: boolean }): Promise<void> {
  const { out } = flags;
  if (!out && names.length !== 1)
    throw new DidactylError("bad_flag", "Name one skill to print it, or give --out FOLDER to write several or all.");
  return withAgent(locateHome(flags), async (agent) => {
    const { pubkey } = agent.status();
    const own = agent.skills().filter((skill) => skill.author === pubkey && !isReminder(skill));
    const skills = (names.length > 0 ? names : union(own.map(({ d }) => d))).map((name) => find(agent, name));
    if (skills.some(isReminder)) throw new DidactylError("bad_skill", "A reminder cannot be exported.");
    if (!out) {
      for (const skill of skills) {
        write(exportedFile(skill, pubkey));
        if (skill.files) printErr(`This leaves out its ${plural(skill.files, "file")}. Add --out FOLDER to get all.`);
      }
      return;
    }
    const pathOf = (skill: SkillState): string => join(resolvePath(out), nameOf(skill));
    const taken = flags.force ? undefined : skills.map(pathOf).find((path) => existsSync(path));
    if (taken) throw new DidactylError("bad_file", `${taken} exists. Give another folder, or add --force.`);
    let written = 0;
    for (const skill of skills) {
      try {
        const text = exportedFile(skill, pubkey);
        if (skill.files) writeFolder(pathOf(skill), text, await agent.skillFiles(skill.address));
        else writePrivate(pathOf(skill), text);
        for (const problem of skill.problems) printErr(`${skill.d}: ${problem}`);
        written++;
      } catch (error) {
        printErr(`${skill.d}: ${messageOf(error)}`);
        process.exitCode = 1;
      }
    }
    say(`Wrote ${plural(written, "skill")} to ${resolvePath(out)}.`);
  });
}
