import type { CallContext } from "@didactyl/core";
import { type Skills, SOUL, timeIn } from "@didactyl/skills";
import { plural } from "@didactyl/util";
import type { SkillState } from "../agent.ts";
import { block } from "../approvals/quoting.ts";
import type { Uses } from "../services.ts";
import type { ExtrasOnDemand } from "../triggers/on-demand.ts";
import type { TriggerState } from "../triggers/state.ts";
import type { Commands } from "./commands.ts";

const MAX_LINES = 100;
const FIRINGS_SHOWN = 20;

interface Parts extends Uses<"storage" | "timezone"> {
  skills: Skills;
  triggerState: TriggerState;
  extras: ExtrasOnDemand;
  skillStates(): SkillState[];
}

/** /skills. */
export function skillsCommand({ storage, timezone, skills, triggerState, extras, skillStates }: Parts): Commands {
  function line({ d, adopted, paused, triggers, watch, nextFiring, problems, offered, files }: SkillState): string {
    const facts = [
      ...triggers.map(({ trigger, filter }) => `${trigger} ${filter.slice(0, 80)}`.trim()),
      watch && `watches ${watch.slice(0, 200)}`,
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
      : "I have no skills yet. Ask me to learn one, or pick a ready-made one from /starters.";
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

  async function state(d: string, erases: boolean, reads: CallContext["reads"]): Promise<string> {
    const skill = skills.peek().named.get(d);
    if (!skill) throw new Error("No adopted skill has that name. /skills lists them.");
    const { read, write } = (await extras.load()).state;
    const saved = await read(skill);
    if (!saved) return `${d} has saved no state.`;
    if (erases) return write(skill, "", []).then(() => `The state of ${d} is erased.`);
    reads(saved.labels);
    const note = saved.labels.includes("foreign") ? ", in a run that had read text by others" : "";
    return [`${d} saved this${note}:`, ...block(saved.text)].join("\n");
  }

  return {
    skills: {
      help: "/skills [log | undo [NAME] | resume NAME | state NAME | reset NAME]: my skills, their firings and saved states; undo an edit (of the soul by default)",
      async run(rest, { reads }) {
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
          case "state":
            return state(d, false, reads);
          case "reset":
            return state(d, true, reads);
          case "undo":
            await skills.writer.undo(d || SOUL);
            return `${d || SOUL} is back to its earlier version.`;
          default:
            throw new Error(
              "Use /skills, /skills log, /skills undo NAME, /skills resume NAME, /skills state NAME or /skills reset NAME.",
            );
        }
      },
    },
  };
}
