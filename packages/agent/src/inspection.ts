// What an app can see of a running agent. Nothing here has an effect.
import { specOf } from "@didactyl/core";
import { type Network, tagValues } from "@didactyl/nostr";
import type { Skill, Skills } from "@didactyl/skills";
import { npubEncode } from "nostr-tools/nip19";
import type { Agent, AgentStatus, SkillState, ToolInfo } from "./agent.ts";
import { approvalOf, isOpen } from "./approvals/question.ts";
import type { Budget } from "./models/budget.ts";
import type { Models } from "./models/models.ts";
import type { Presence } from "./presence/presence.ts";
import type { Journal } from "./runs/journal.ts";
import type { Uses } from "./services.ts";
import type { State } from "./state.ts";
import type { History } from "./threads/history.ts";
import type { Toolbox } from "./tools/toolbox.ts";
import type { Firings } from "./triggers/firings.ts";
import type { Triggers } from "./triggers/triggers.ts";

interface StatusParts extends Uses<"people" | "settings" | "timezone"> {
  network: Network;
  journal: Journal;
  budget: Budget;
  models: Models;
  presence: Presence;
  history: History;
  health: State["health"];
  storageError(): string | undefined;
  groups(): AgentStatus["groups"];
}

export function describeStatus(parts: StatusParts): Agent["status"] {
  const { network, people, settings, timezone, journal, budget, models, presence } = parts;
  const npub = npubEncode(network.pubkey);
  return () => ({
    pubkey: network.pubkey,
    npub,
    admin: people.admin(),
    model: models.defaultName(),
    timezone: timezone(),
    ...presence.status(),
    tookOverFrom: presence.tookOverFrom(),
    runtime: presence.runtime,
    relays: network.transport.status(),
    groups: parts.groups(),
    runs: journal.runs().length,
    unsent: network.outbox.unsent() + parts.history.unsent(),
    ...parts.health(),
    storageError: parts.storageError(),
    approvals: journal
      .runs()
      .flatMap(({ question }) => (question && isOpen(question, network.clock) ? approvalOf(question) : [])),
    usage: budget.days(),
    dailyTokens: budget.dailyTokens(),
    dailyUsd: settings().budget?.daily_usd,
  });
}

export function describeSkills(parts: {
  skills: Skills;
  triggers: Triggers;
  firings: Firings;
  toolbox: Toolbox;
}): Agent["skills"] {
  const { skills, triggers, firings, toolbox } = parts;
  function stateOf(skill: Skill, adopted: boolean): SkillState {
    const { address, d, author, description, template, grant, llm, notify, timezone } = skill;
    const { maxTokens: max_tokens, temperature, seed } = skill.parameters;
    const { next, problems } = triggers.stateOf(skill);
    const missing = grant?.filter((name) => toolbox.isLoaded() && !toolbox.registry.find(name)) ?? [];
    const sameName = { address, d, author, description, adopted, llm, notify, timezone, max_tokens, temperature, seed };
    return {
      ...sameName,
      private: skill.private,
      content: template,
      triggers: skill.triggers.map(({ type, filter }) => ({ trigger: type, filter })),
      tools: grant,
      watch: skill.watch,
      topics: tagValues(skill.body, "t"),
      ...(skill.offered && { offered: true }),
      ...(skill.files && { files: skill.files.count }),
      ...(skill.extra && { extra: skill.extra }),
      nextFiring: next,
      paused: firings.isPaused(skill),
      problems: [...skill.problems, ...problems, ...missing.map((name) => `This runtime has no tool called ${name}.`)],
    };
  }
  return () => {
    const { adopted, own, soul } = skills.peek();
    const inForce = new Set([...adopted, soul]);
    return [...new Set([...adopted, ...own])].map((skill) => stateOf(skill, inForce.has(skill)));
  };
}

export function describeTools({ registry }: Toolbox): ToolInfo[] {
  return registry.all().map((tool) => ({
    ...specOf(tool),
    effect: typeof tool.effect === "string" ? tool.effect : "varies",
    readOnly: tool.effect === "none" || tool.oftenReadOnly === true,
    reads: tool.reads ?? ["foreign", "private"],
    needs: tool.needs ?? [],
    group: tool.group,
    aliases: tool.aliases ?? [],
  }));
}
