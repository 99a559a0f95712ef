import { specOf } from "@didactyl/core";
import { checkSkill, draftSkill, type SkillDraft, type Skills, skillDraftSchema } from "@didactyl/skills";
import type { Preview } from "../agent.ts";
import { POLICIES } from "../runs/policy.ts";
import type { Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import { offeredTools } from "../tools/offer.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import type { Planner } from "./plan.ts";

interface Parts extends Uses<"pubkey" | "people" | "clock" | "timezone" | "redact" | "stopping"> {
  skills: Skills;
  toolbox: Toolbox;
  planner: Planner;
}

const ORIGINS = { admin: "admin", wot: "contact", peer: "peer" } as const;

/** See `Agent.preview`. */
export async function preview(parts: Parts, text: string, given?: SkillDraft): Promise<Preview> {
  const { pubkey, people, clock, timezone, redact, stopping, skills, toolbox, planner } = parts;
  await toolbox.load();
  const { named, own, adopted } = await skills.shelf();
  const draft = given && skillDraftSchema.parse(given);
  const before = draft && (named.get(draft.d) ?? own.find(({ d }) => d === draft.d));
  const skill = draft && draftSkill(draft, { me: pubkey, admin: people.admin() }, before);
  const [trigger] = skill?.triggers ?? [];
  const origin = !trigger ? "admin" : trigger.type === "dm" ? ORIGINS[trigger.from] : "trigger";
  const place = { id: "preview", conversation: "preview", lane: "preview", position: 0 };
  const run: Run = { ...place, version: 2, state: "running", origin, text, labels: [], steps: [] };
  const plan = await planner.preview(run, skill, stopping);
  const checked =
    skill && (await checkSkill(skill, { tools: toolbox.registry, adopted, timezone: timezone(), now: clock.now() }));
  return {
    system: redact(plan?.system ?? ""),
    context: redact(plan?.context ?? ""),
    user: redact(plan?.user ?? ""),
    tools: offeredTools(toolbox, { origin: POLICIES[origin].gate, grant: plan?.grant }, []).map(specOf),
    errors: checked?.errors ?? [],
    warnings: checked?.warnings ?? [],
  };
}
