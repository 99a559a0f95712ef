import { specOf } from "@didactyl/core";
import { tagValues } from "@didactyl/nostr";
import { checkSkill, draftSkill, type Skill, type Skills, skillDraftSchema } from "@didactyl/skills";
import { npubEncode } from "nostr-tools/nip19";
import type { Agent, SkillState } from "./agent.ts";
import type { Base } from "./base.ts";
import type { Budget } from "./budget.ts";
import type { Journal } from "./journal/journal.ts";
import type { Run } from "./journal/run.ts";
import type { Models } from "./models.ts";
import type { Presence } from "./presence/presence.ts";
import { offeredTools, type Toolbox } from "./run/offer.ts";
import type { Planner } from "./run/prompt.ts";
import { originOf } from "./run/standing.ts";
import type { Thread } from "./threads/threads.ts";
import type { Firings } from "./triggers/firings.ts";
import type { Ledger } from "./triggers/ledger.ts";
import type { Triggers } from "./triggers/triggers.ts";

export interface InspectionParts {
  journal: Journal;
  budget: Budget;
  models: Models;
  skills: Skills;
  ledger: Ledger;
  firings: Firings;
  triggers: Triggers;
  toolbox: Toolbox;
  plan: Planner;
  thread: Thread;
  standing: Presence["standing"];
}

export type Inspection = Pick<Agent, "status" | "skills" | "tools" | "firings" | "history" | "preview">;

/** What an app can see of a running agent. Nothing here has an effect. */
export function inspection(base: Base, parts: InspectionParts): Inspection {
  const { pubkey, people, transport, outbox, clock, redact, timezone, stopping } = base;
  const { journal, budget, models, skills, ledger, firings, triggers, toolbox, plan, thread } = parts;

  function stateOf(skill: Skill, adopted: boolean): SkillState {
    const { address, d, author, description, template, grant, llm, notify, parameters } = skill;
    const { next, problems } = triggers.stateOf(skill);
    const missing = grant?.filter((name) => toolbox.isWhole() && !toolbox.registry.find(name)) ?? [];
    return {
      ...{ address, d, author, description, adopted, llm, notify },
      private: skill.private,
      content: template,
      triggers: skill.triggers.map(({ type, filter }) => ({ trigger: type, filter })),
      tools: grant,
      timezone: skill.timezone,
      max_tokens: parameters.maxTokens,
      temperature: parameters.temperature,
      seed: parameters.seed,
      topics: tagValues(skill.body, "t"),
      nextFiring: next,
      paused: firings.isPaused(skill),
      problems: [...skill.problems, ...problems, ...missing.map((name) => `This runtime has no tool called ${name}.`)],
    };
  }

  return {
    firings: ledger.log,
    tools: () =>
      toolbox.registry.all().map((tool) => ({
        ...specOf(tool),
        effect: typeof tool.effect === "string" ? tool.effect : "varies",
        readOnly: tool.effect === "none" || tool.oftenReadOnly === true,
        reads: tool.reads ?? ["foreign", "private"],
        group: tool.group,
        aliases: tool.aliases ?? [],
      })),
    status: () => ({
      pubkey,
      npub: npubEncode(pubkey),
      admin: people.admin(),
      model: models.catalog().default?.name,
      timezone: timezone(),
      ...parts.standing(),
      relays: transport.status(),
      runs: journal.runs().length,
      unsent: outbox.unsent(),
      approvals: journal
        .runs()
        .flatMap((run) => run.question ?? [])
        .map(({ code, question, tool, expiresAt }) => ({ code, question, tool, expiresAt })),
      usage: budget.days(),
      dailyTokens: budget.dailyTokens(),
      dailyUsd: base.settings().budget?.daily_usd,
    }),
    skills() {
      const { adopted, own, soul } = skills.peek();
      const inForce = new Set([...adopted, soul]);
      return [...new Set([...adopted, ...own])].map((skill) => stateOf(skill, inForce.has(skill)));
    },
    history: () =>
      thread.all().map(({ id, at, kind, text, steps, labels }) => ({
        ...{ id, at, kind, labels },
        text: kind === "message" ? text : "",
        answer: steps.at(-1)?.content ?? "",
        calls: steps.flatMap((step, index) =>
          (step.role === "assistant" ? (step.calls ?? []) : []).map((call, offset) => ({
            id: call.id,
            tool: call.name,
            arguments: redact(call.arguments),
            result: steps[index + 1 + offset]?.content ?? "",
          })),
        ),
      })),
    async preview(text, given) {
      await toolbox.load();
      const shelf = await skills.shelf();
      const draft = given && skillDraftSchema.parse(given);
      const before = draft && (shelf.named.get(draft.d) ?? shelf.own.find(({ d }) => d === draft.d));
      const skill = draft && draftSkill(draft, { me: pubkey, admin: people.admin() }, before);
      const [trigger] = skill?.triggers ?? [];
      const sender =
        trigger?.type === "dm" ? ({ admin: "admin", wot: "contact", peer: "peer" } as const)[trigger.from] : undefined;
      const run: Run = {
        id: "preview",
        position: 0,
        conversation: "preview",
        text,
        labels: [],
        steps: [],
        origin: trigger ? (sender ?? "trigger") : "admin",
      };
      const planned = await plan(run, stopping, { preview: { skills: skill && [skill] } });
      const verdict =
        skill &&
        (await checkSkill(skill, {
          tools: toolbox.registry,
          adopted: shelf.adopted,
          timezone: timezone(),
          now: clock.now(),
        }));
      return {
        system: redact(planned?.system ?? ""),
        context: redact(planned?.context ?? ""),
        user: redact(planned?.user ?? ""),
        tools: offeredTools(toolbox, { origin: originOf(run), grant: planned?.grant }, []).map(specOf),
        errors: verdict?.errors ?? [],
        warnings: verdict?.warnings ?? [],
      };
    },
  };
}
