import { messageOf } from "@didactyl/util";
import { closest } from "fastest-levenshtein";
import type { End, Run } from "../journal/run.ts";
import type { Dispatch } from "../run/dispatch.ts";
import type { Toolbox } from "../run/offer.ts";
import type { Command } from "./parse.ts";
import { runTyped } from "./tool-command.ts";

export interface CommandDefinition {
  /** A line of /help. */
  help: string;
  /** Gives the answer, or throws it. It may be run again after a crash. */
  run?(rest: string): string | Promise<string>;
}

export type Commands = Record<string, CommandDefinition>;

const noSuchQuestion = (): never => {
  throw new Error("No open question matches that. It may have expired or been withdrawn. /status lists the open ones.");
};

/** These act on other runs, so the intake and the runner carry them out. What gets here matched nothing. */
const CONTROLS: Commands = {
  stop: { help: "/stop: end what I am doing, and drop your messages that are waiting" },
  approve: { help: "/approve CODE, /deny CODE: answer a question of mine", run: noSuchQuestion },
  deny: { help: "", run: noSuchQuestion },
  allow: { help: "/allow CODE: approve, and allow that tool for the rest of the thread", run: noSuchQuestion },
};

/** Returns the function that carries out the admin's slash commands. None of them needs a model. */
export function commander(
  defined: Commands,
  { registry, load }: Toolbox,
  dispatch: Dispatch,
): (command: Command, run: Run, signal: AbortSignal) => Promise<End> {
  const commands = new Map(Object.entries({ ...defined, ...CONTROLS }));
  const lines = [...commands.values()].map(({ help }) => help).filter(Boolean);
  const help = [
    ...lines,
    '/TOOL {json}: run a tool, such as /nostr_post {"kind": 1, "content": "Hi"}. /tool_list names them.',
  ];
  commands.set("help", { help: "", run: () => help.join("\n") });

  return async ({ word, name, rest }, run, signal) => {
    const command = commands.get(name);
    if (!command) await load();
    const tool = [word, name].find((each) => registry.find(each));
    if (!command && tool) return runTyped(dispatch, run, tool, rest, signal);
    try {
      if (command?.run) return { status: "answered", text: await command.run(rest) };
      const nearest = closest(name, [...commands.keys(), ...registry.all().map((each) => each.name)]);
      return { status: "failed", text: `There is no command /${word}. Did you mean /${nearest}? /help lists them.` };
    } catch (error) {
      return { status: "failed", text: messageOf(error) };
    }
  };
}
