import type { CallContext } from "@didactyl/core";
import { messageOf, parseJson } from "@didactyl/util";
import { closest } from "fastest-levenshtein";
import type { ApprovalRequest } from "../approvals/question.ts";
import { addResultLabels } from "../runs/run.ts";
import type { End, Run } from "../runs/schema.ts";
import type { Dispatch } from "../tools/dispatch.ts";
import type { RunContext } from "../tools/gate-context.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { commandOf } from "./parse.ts";
import { STARTER_COMMANDS, STARTER_HELP, STARTER_TOOL, starterAnswer, starterArguments } from "./starter-commands.ts";

export interface CommandDefinition {
  /** A line of /help. */
  help: string;
  /** It came after apps could add commands, so a pack's of the same name takes its place. */
  givesWay?: boolean;
  /** Gives the answer, or throws it. It may be run again after a crash. */
  run?(rest: string, run: Run & Pick<CallContext, "reads">): string | Promise<string>;
}

export type Commands = Record<string, CommandDefinition>;

/** Carries out a run that is a slash command or an `agent.call`. Neither needs a model. */
export type RunCommand = (run: Run, signal: AbortSignal) => Promise<End | ApprovalRequest>;

/** A call that the admin spelled out is its own approval, unless it has a `prepared` value that they have yet to see. */
const TYPED: RunContext = { origin: "admin", typed: true, labels: [], wasGiven: () => true, isExpected: () => true };

const NO_QUESTION = "No open question matches that. It may have expired or been withdrawn.";

/** These act on other runs, so admission and the worker carry them out. A verdict that gets here matched no question. */
function controls(hasStatus: boolean): Commands {
  const noSuchQuestion = (): never => {
    throw new Error(hasStatus ? `${NO_QUESTION} /status lists the open ones.` : NO_QUESTION);
  };
  return {
    stop: {
      help: hasStatus
        ? "/stop: end everything that is under way, jobs too, and drop your waiting messages. /stop chat spares the jobs"
        : "/stop: end every run that is under way, and drop your messages that are waiting",
    },
    approve: { help: "/approve CODE, /deny CODE: answer a question of mine", run: noSuchQuestion },
    deny: { help: "", run: noSuchQuestion },
    allow: {
      help: "/allow CODE: approve, and allow more of the same, for as long as the question says",
      run: noSuchQuestion,
    },
  };
}

/** Phones curl the quotes as they are typed. They are straightened only if that is what makes it JSON. */
function asJson(typed: string): string {
  const straight = typed.replace(/[“”„]/g, '"').replaceAll("\u00a0", " ");
  return parseJson(typed) === undefined && parseJson(straight) !== undefined ? straight : typed;
}

export function createCommands(defined: Commands, { registry, packs, load }: Toolbox, dispatch: Dispatch): RunCommand {
  /** A pack's command cannot take the name of one of ours, unless that gives way. */
  function all(): Map<string, CommandDefinition> {
    const fromPacks: Commands = Object.assign({}, ...packs.map(({ commands }) => commands));
    return new Map(
      Object.entries({
        ...defined,
        ...fromPacks,
        ...Object.fromEntries(Object.entries(defined).filter(([, { givesWay }]) => !givesWay)),
        ...controls("status" in defined),
        help: { help: "", run: help },
      }),
    );
  }

  async function help(): Promise<string> {
    await load();
    return [
      ...[...all().values()].map((each) => each.help).filter(Boolean),
      ...(registry.find(STARTER_TOOL) ? [STARTER_HELP] : []),
      registry.find("tool_list")
        ? '/TOOL {json}: run a tool, such as /nostr_post {"kind": 1, "content": "Hi"}. /tool_list names them.'
        : `/TOOL {json}: run a tool. I have ${
            registry
              .all()
              .map(({ name }) => name)
              .join(", ") || "none"
          }.`,
    ].join("\n");
  }

  return async (run, signal) => {
    const { word = run.toolCall?.name ?? "", name = word.toLowerCase(), rest = "" } = commandOf(run) ?? {};
    if (run.toolCall || !all().has(name) || defined[name]?.givesWay) await load();
    const commands = all();
    const command = run.toolCall ? undefined : commands.get(name);
    const tool = [word, name].find((each) => registry.find(each)) ?? run.toolCall?.name;
    async function callTool(name: string, json: string): ReturnType<RunCommand> {
      const result = await dispatch(run, { id: "typed", name, arguments: json }, TYPED, signal);
      if ("calls" in result) return result;
      return { status: result.success ? "answered" : "failed", text: result.content };
    }
    if (!command && tool !== undefined) return callTool(tool, run.toolCall?.arguments ?? asJson(rest));
    // Last, so that an app's own command or tool keeps its name.
    const starters = registry.find(STARTER_TOOL) ? STARTER_COMMANDS : [];
    if (!command && starters.includes(name)) {
      const end = await callTool(STARTER_TOOL, starterArguments(name, rest));
      return "calls" in end ? end : { ...end, text: starterAnswer(end.text) };
    }
    const reads: CallContext["reads"] = (labels) => addResultLabels(run, labels);
    try {
      if (command?.run) return { status: "answered", text: await command.run(rest, { ...run, reads }) };
      const nearest = closest(name, [...commands.keys(), ...starters, ...registry.all().map((each) => each.name)]);
      return { status: "failed", text: `There is no command /${word}. Did you mean /${nearest}? /help lists them.` };
    } catch (error) {
      return { status: "failed", text: messageOf(error) };
    }
  };
}
