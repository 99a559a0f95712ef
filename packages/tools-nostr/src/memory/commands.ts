import type { ToolSet } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import type { NoteTexts } from "../notes/texts.ts";
import { declareRead } from "../shared/stored-items.ts";
import type { TaskAccess } from "../tasks/tools.ts";
import { type Listed, listing } from "./listing.ts";
import type { MemoryAccess } from "./tools.ts";
import { vouchCommand } from "./vouch.ts";

const MEMORIES_SHOWN = 15;
const OPEN_TASKS_SHOWN = 40;

export interface Kept {
  memory: MemoryAccess;
  tasks: TaskAccess;
  notes: NoteTexts;
}

/** An answer, and the items in it. */
interface Answer {
  text: string;
  shown: Listed[];
}

async function showMemory({ find }: MemoryAccess, words: string): Promise<Answer> {
  const { entries, problems } = await find(words);
  const shown = entries
    .slice(0, MEMORIES_SHOWN)
    .map(({ date, text, foreign }) => ({ text, foreign, lead: date ? `${date.slice(0, 10)}: ` : "" }));
  const count = entries.length === 1 ? "1 memory" : `${entries.length} memories`;
  const isCut = shown.length < entries.length;
  const sentences = [
    words && (entries.length > 0 ? `I found ${count}.` : "No memory matches that."),
    !words && (entries.length > 0 ? `I have ${count}.` : "I have no memories yet."),
    isCut &&
      (words ? `Here are the best ${shown.length}.` : `Here are the newest ${shown.length}; /memory WORDS searches.`),
    problems.length > 0 && `Some could not be read: ${problems[0]}`,
  ];
  return { text: listing(sentences.filter(Boolean).join(" "), shown), shown };
}

async function showTasks({ all }: TaskAccess): Promise<Answer> {
  const tasks = await all();
  const open = tasks.filter(({ done }) => !done);
  const shown = open.slice(0, OPEN_TASKS_SHOWN);
  const done = tasks.length - open.length;
  const title =
    `${open.length === 0 ? "No" : open.length} open ${open.length === 1 ? "task" : "tasks"}` +
    `${done > 0 ? `, and ${done} done` : ""}.${shown.length < open.length ? ` Here are the first ${shown.length}.` : ""}`;
  return { text: listing(title, shown), shown };
}

/** /memory, /tasks and /vouch. A reply can quote an answer, so each carries the labels of what it shows. */
export function memoryCommands(host: Host, kept: Kept): ToolSet["commands"] {
  return {
    memory: {
      help: "/memory [WORDS]: my newest memories, or those that match",
      async run(rest, call) {
        const { text, shown } = await showMemory(kept.memory, rest);
        declareRead(call, shown);
        return text;
      },
    },
    tasks: {
      help: "/tasks: my open tasks",
      async run(_, call) {
        const { text, shown } = await showTasks(kept.tasks);
        declareRead(call, shown);
        return text;
      },
    },
    vouch: {
      help: "/vouch [WORDS]: see what I saved after reading text by others, and make it your own",
      run(rest, call) {
        call.reads(["private", "foreign"]);
        return vouchCommand(host, kept, rest);
      },
    },
  };
}
