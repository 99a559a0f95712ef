import type { Agent, SkillState } from "@didactyl/agent";
import { formatSkillFile } from "@didactyl/skills/file";
import { DidactylError, plural } from "@didactyl/util";
import { closest } from "fastest-levenshtein";
import { withAgent } from "../control/with-agent.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";
import { commandLine, printErr, say } from "../terminal/text.ts";
import { withoutForeignTools } from "./import.ts";
import { readSkill } from "./read.ts";

/** Control characters are removed only for a terminal. A file or a pipe gets the text unchanged. */
export const write = (text: string): void =>
  process.stdout.isTTY ? say(text.trimEnd()) : void process.stdout.write(text);
const writeJson = (value: unknown): void => write(`${JSON.stringify(value, null, 2)}\n`);

/** By name or address. Our own comes before anyone else's of that name. */
export function find(agent: Agent, name: string): SkillState {
  const all = agent.skills();
  const named = all.filter(({ d, address }) => d === name || address === name);
  const skill = named.find(({ author }) => author === agent.status().pubkey) ?? named[0];
  if (skill) return skill;
  const names = all.map(({ d }) => d);
  const nearest = names.find((d) => d.includes(name.toLowerCase())) ?? closest(name, names);
  const hint = nearest ? `The nearest is ${nearest}.` : "There are none yet.";
  throw new DidactylError("no_skill", `There is no skill called ${name}. ${hint}`);
}

function summary(agent: Agent, skill: SkillState): string {
  const facts = [
    skill.author !== agent.status().pubkey ? "someone else's" : skill.private ? "private" : "public",
    !skill.adopted && "not adopted",
    skill.adopted && skill.offered && "loaded when wanted",
    skill.files && plural(skill.files, "file"),
    skill.paused && "paused",
    ...skill.triggers.map(({ trigger, filter }) => `${trigger} ${filter.slice(0, 100)}`.trim()),
    skill.watch && `watches ${skill.watch.slice(0, 200)}`,
  ];
  const lines = [`${skill.d}: ${facts.filter(Boolean).join("; ")}`, skill.description.slice(0, 200), ...skill.problems];
  return lines
    .filter(Boolean)
    .map((line) => line.replace(/\s+/g, " "))
    .join("\n  ");
}

export function listSkills(flags: HomeFlags & { json?: boolean }): Promise<void> {
  return withAgent(locateHome(flags), (agent) => {
    const all = agent.skills();
    if (flags.json) writeJson(all);
    else if (all.length > 0) say(all.map((skill) => summary(agent, skill)).join("\n"));
    else printErr(`There are no skills yet. Add one with: ${commandLine("skill import FILE", locateHome(flags))}`);
  });
}

export function showSkill(name: string, flags: HomeFlags): Promise<void> {
  return withAgent(locateHome(flags), async (agent) => {
    const skill = find(agent, name);
    const text = formatSkillFile({ ...skill, offered: skill.offered ?? false }).trimEnd();
    say(`${summary(agent, skill)}\n  ${skill.address}\n\n${text}`);
    if (skill.files) say(["\nFiles:", ...(await agent.skillFiles(skill.address)).map(({ path }) => path)].join("\n  "));
  });
}

type PreviewFlags = HomeFlags & { skill?: string; file?: string; json?: boolean };

export function previewPrompt(text: string, flags: PreviewFlags): Promise<void> {
  const file = flags.file === undefined ? undefined : readSkill(flags.file);
  return withAgent(locateHome(flags), async (agent) => {
    const named = flags.skill === undefined ? undefined : { d: find(agent, flags.skill).d };
    const { draft, notes = [] } = file ? await withoutForeignTools(agent, file) : { draft: named };
    const preview = await agent.preview(text, draft);
    const tools = preview.tools.map(({ name }) => name).join(", ") || "none";
    const { system, context, user } = preview;
    if (flags.json) writeJson(preview);
    else write(`system:\n${system}\n\ncontext:\n${context}\n\nuser:\n${user}\n\ntools: ${tools}\n`);
    for (const remark of [...notes, ...preview.warnings, ...preview.errors]) printErr(remark);
    if (preview.errors.length > 0) process.exitCode = 1;
  });
}
