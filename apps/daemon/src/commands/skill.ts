import { type Command, Option } from "commander";

const inspect = (): Promise<typeof import("../skills/inspect.ts")> => import("../skills/inspect.ts");

/** Declares `didactyl skill …`. The code of each subcommand is loaded only when it runs. */
export function addSkillCommands(program: Command): void {
  const skill = program.command("skill").description("import, export, list, show and preview skills");
  skill
    .command("import <paths...>")
    .description("adopt skills from Markdown files, folders that hold SKILL.md, or folders of those")
    .option("--public", "allow files that say private: false, which anyone can then read")
    .action(async (paths: string[], flags) => (await import("../skills/import.ts")).importSkills(paths, flags));
  skill
    .command("export [names...]")
    .description("print one skill as Markdown, or write skills to a folder")
    .option(
      "--out <folder>",
      "write NAME.md for each, or NAME/ if it has files; with no names, for all of the agent's own",
    )
    .option("--force", "replace files that exist")
    .action(async (names: string[], flags) => (await import("../skills/export.ts")).exportSkills(names, flags));
  skill
    .command("list")
    .description("list the skills, the adopted ones first")
    .option("--json", "print them in full, as JSON")
    .action(async (flags) => (await inspect()).listSkills(flags));
  skill
    .command("show <name>")
    .description("print a skill, its address and its problems")
    .action(async (name: string, flags) => (await inspect()).showSkill(name, flags));
  skill
    .command("preview <text...>")
    .description("print the prompt that this message would produce, without calling the model")
    .option("--skill <name>", "the prompt of that skill's run, with the text as its payload")
    .addOption(new Option("--file <path>", "the same for a file that is not imported").conflicts("skill"))
    .option("--json", "print it as JSON, with the tools' schemas")
    .action(async (words: string[], flags) => (await inspect()).previewPrompt(words.join(" "), flags));
}
