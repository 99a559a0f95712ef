import type { Agent } from "@didactyl/agent";
import type { SkillFile } from "@didactyl/skills/file";
import { DidactylError, messageOf } from "@didactyl/util";
import * as z from "zod";
import { withAgent } from "../control/with-agent.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";
import { printErr, say } from "../terminal/text.ts";
import { readSkillFile } from "./read.ts";

const createdSchema = z.object({
  private: z.boolean(),
  replaced: z.boolean().default(false),
  next_firings: z.array(z.string()).default([]),
  warnings: z.array(z.string()).default([]),
});

/** Grants the skill those of the file's `allowed-tools` that this agent has, unless the file has a `tools` field. */
export async function withAllowedTools(agent: Agent, file: SkillFile): Promise<SkillFile> {
  const { draft, allowedTools, notes } = file;
  if (draft.tools !== undefined) return file;
  const tools: string[] = [];
  const lacking: string[] = [];
  for (const name of allowedTools) {
    const { errors } = await agent.preview("", { d: "tool check", content: name, tools: [name] });
    (errors.length === 0 ? tools : lacking).push(name);
  }
  return {
    ...file,
    draft: tools.length > 0 ? { ...draft, tools } : draft,
    notes: lacking.length > 0 ? [...notes, `These allowed-tools do not exist here: ${lacking.join(", ")}.`] : notes,
  };
}

async function importSkill(agent: Agent, file: SkillFile, mayPublish: boolean): Promise<void> {
  const { draft, notes } = await withAllowedTools(agent, file);
  const { pubkey } = agent.status();
  const isPublic = agent.skills().some((skill) => skill.d === draft.d && skill.author === pubkey && !skill.private);
  if (draft.private === false && !isPublic && !mayPublish) {
    throw new DidactylError(
      "would_publish",
      'It says "private: false", which lets anyone read it. Add --public, or remove that line.',
    );
  }
  const result = await agent.call("skill_create", draft);
  if (!result.success) throw new DidactylError("bad_skill", result.error ?? "It was refused.");
  const created = createdSchema.parse(result);
  say(`${created.replaced ? "Replaced" : "Imported"} ${draft.d} (${created.private ? "private" : "public"}).`);
  for (const time of created.next_firings.slice(0, 1)) say(`  It next fires ${time}.`);
  for (const note of [...notes, ...created.warnings]) say(`  ${note}`);
}

/** A file that is refused does not hold up the others. */
export function importSkills(paths: string[], flags: HomeFlags & { public?: boolean }): Promise<void> {
  return withAgent(locateHome(flags), async (agent) => {
    const sources = new Map<string, string>();
    for (const path of new Set(paths)) {
      try {
        const file = readSkillFile(path);
        const earlier = sources.get(file.draft.d);
        if (earlier) throw new DidactylError("bad_skill", `${earlier} has the same name. Rename one of them.`);
        await importSkill(agent, file, flags.public ?? false);
        sources.set(file.draft.d, path);
      } catch (error) {
        printErr(`${path}: ${messageOf(error)}`);
        process.exitCode = 1;
      }
    }
  });
}
