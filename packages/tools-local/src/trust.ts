import type { CallContext, ToolSet } from "@didactyl/core";

const MAX_LISTED = 50;
const MAX_RUNS = 100;

/** The foreign marks of a workspace. Paths start at its top, and have slashes. */
export interface WorkspaceMarks {
  /** The marked files and folders at or under `path`, by default all. */
  marked(path?: string): Promise<string[]>;
  /** Clears the marks at and under `path`, and those of the folders that it names. Without one, clears all. */
  trust(path?: string): Promise<void>;
}

/** What lets the admin see and clear a workspace's marks. Spread `toolSet` into the pack that has the file tools. */
export interface Trust {
  toolSet: Required<Pick<ToolSet, "commands" | "markedFilesRead">>;
  /** Notes that a run could read these marked paths, so that its questions can name them. */
  noteRead(run: string, paths: string[]): void;
  marked: WorkspaceMarks["marked"];
}

/** Others may have chosen a file's name. In this form all of it shows, on one line, and it can be typed back. */
const shown = (path: string): string =>
  // Typed back as it is, this one name would clear every mark.
  path
    .replace(/^all$/i, "./$&")
    .replace(/[^\p{L}\p{N} ./_-]|\p{Default_Ignorable_Code_Point}|^ | $/gu, (character) =>
      [...new TextEncoder().encode(character)].map((byte) => `%${byte.toString(16).padStart(2, "0")}`).join(""),
    );

function listOf(paths: string[]): string {
  if (paths.length === 0) return "No file is marked.";
  return [
    "These are marked, as they may hold text by others:",
    ...paths.slice(0, MAX_LISTED).map((path) => `- ${shown(path)}`),
    ...(paths.length > MAX_LISTED ? [`And ${paths.length - MAX_LISTED} more.`] : []),
    "Once you have checked one, /trust PATH clears its mark. /trust all clears every mark.",
  ].join("\n");
}

/**
 * The `/trust` command. It is no tool, so no model can clear a mark.
 *
 * @example
 * const trust = createTrust(workspace);
 * const pack = { tools: fileTools(workspace, trust), ...trust.toolSet };
 */
export function createTrust(marks: WorkspaceMarks): Trust {
  const readBy = new Map<string, string[]>();

  async function run(typed: string, call: Pick<CallContext, "reads">): Promise<string> {
    const before = await marks.marked();
    if (before.length > 0) call.reads(["foreign", "private"]);
    if (!typed) return listOf(before);
    const named = before.find((each) => shown(each) === typed) ?? typed.replace(/^["“](.+)["”]$/, "$1");
    const path = typed.toLowerCase() === "all" ? undefined : named;
    if (path !== undefined && (await marks.marked(path)).length === 0)
      throw new Error("Nothing is marked at that path. /trust lists what is.");
    await marks.trust(path);
    const after = await marks.marked();
    const count = before.length - after.length;
    return `Cleared ${count} ${count === 1 ? "mark" : "marks"}. ${listOf(after)}`;
  }

  return {
    toolSet: {
      commands: { trust: { help: "/trust [PATH|all]: list the files that hold text by others, or trust them", run } },
      markedFilesRead: (id) => readBy.get(id) ?? [],
    },
    marked: (path) => marks.marked(path),
    noteRead(id, paths) {
      readBy.set(id, [...new Set([...(readBy.get(id) ?? []), ...paths.map(shown)])]);
      for (const old of [...readBy.keys()].slice(0, -MAX_RUNS)) readBy.delete(old);
    },
  };
}
