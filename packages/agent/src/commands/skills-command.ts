import { type Skills, SOUL, timeIn } from "@didactyl/skills";
import { plural } from "@didactyl/util";
import type { SkillState } from "../agent.ts";
import type { Uses } from "../services.ts";
import type { TriggerState } from "../triggers/state.ts";
import type { Commands } from "./commands.ts";

const MAX_LINES = 100;
const FIRINGS_SHOWN = 20;

interface Parts extends Uses<"storage" | "timezone"> {
  skills: Skills;
  triggerState: TriggerState;
  skillStates(): SkillState[];
}

/** /skills. */
export function skillsCommand({ storage, timezone, skills, triggerState, skillStates }: Parts): Commands {
  function line({ d, adopted, paused, triggers, nextFiring, problems, offered, files }: SkillState): string {
    const facts = [
      ...triggers.map(({ trigger, filter }) => `${trigger} ${filter.slice(0, 80)}`.trim()),
      adopted && offered && "loaded when wanted",
      files && plural(files, "file"),
      !adopted && "not adopted",
      paused ? "paused" : nextFiring && `next ${timeIn(nextFiring, timezone())}`,
      ...problems,
    ];
    return [`- ${d}`, facts.filter(Boolean).join("; ")].filter(Boolean).join(": ");
  }

  function list(): string {
    const all = skillStates();
    const more = all.length > MAX_LINES ? [`… and ${all.length - MAX_LINES} more.`] : [];
    return all.length > 0
      ? [...all.slice(0, MAX_LINES).map(line), ...more].join("\n")
      : "I have no skills yet. Ask me to learn one.";
  }

  function log(): string {
    const lines = triggerState
      .log()
      .slice(-FIRINGS_SHOWN)
      .map(
        ({ at, skill, trigger, late, status, detail, count = 1 }) =>
          `- ${timeIn(at, timezone())}: ${skill}, ${trigger}${late ? " (late)" : ""}, ${status}${status === "skipped" ? `${count > 1 ? ` ${count} times` : ""} (${detail})` : ""}`,
      );
    return lines.join("\n") || "No trigger has fired yet.";
  }

  /** A name may come in quotes, with a full stop, or with a phone's capital. */
  function skillNamed(name: string): string {
    const known = skillStates().map(({ d }) => d);
    if (known.includes(name)) return name;
    const bare = name.replace(/^["'`“‘]|["'`”’]?\.?$/g, "").toLowerCase();
    const [only, ...others] = known.filter((d) => d.toLowerCase() === bare);
    return only && others.length === 0 ? only : name;
  }

  async function resume(d: string): Promise<string> {
    const skill = skills.peek().named.get(d);
    if (!skill) throw new Error("No adopted skill has that name. /skills lists them.");
    await storage.write(triggerState.update(skill.address, { paused: undefined, failures: 0 }));
    return `${d} is running.`;
  }

  return {
    skills: {
      help: "/skills [log | undo [NAME] | resume NAME]: my skills and their firings; undo an edit (of the soul by default)",
      async run(rest) {
        await skills.snapshot();
        const [, verb = "", name = ""] = /^(\S*)\s*(.*)$/s.exec(rest) ?? [];
        const d = skillNamed(name);
        switch (verb.toLowerCase()) {
          case "":
          case "list":
            return list();
          case "log":
            return log();
          case "resume":
            return resume(d);
          case "undo":
            await skills.writer.undo(d || SOUL);
            return `${d || SOUL} is back to its earlier version.`;
          default:
            throw new Error("Use /skills, /skills log, /skills undo NAME or /skills resume NAME.");
        }
      },
    },
  };
}
