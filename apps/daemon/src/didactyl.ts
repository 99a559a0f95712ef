#!/usr/bin/env node
import { messageOf } from "@didactyl/util";
import { Command, Option } from "commander";
import { closest } from "fastest-levenshtein";
import manifest from "../package.json" with { type: "json" };
import { addSkillCommands } from "./commands/skill.ts";
import { addExamples } from "./help.ts";
import { printable } from "./terminal/text.ts";

const program = new Command("didactyl")
  .description("A sovereign AI agent on Nostr.")
  .version(manifest.version)
  .addOption(new Option("--home <dir>", "where the agent keeps its key, config and journal").env("DIDACTYL_HOME"))
  .option("--config <file>", "the config file (default: config.json in the home)")
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: (text, write) => write(printable(text.replace(/(--[\w-]+)=[^']*/, "$1"))) });

// Gives every action the global flags (--home, --config) among its own.
program.hook("preAction", (_, command) => {
  for (const [name, value] of Object.entries(program.opts())) command.setOptionValue(name, value);
});

// Each command is loaded when it runs, so that none pays for another's libraries.
program
  .command("start", { isDefault: true })
  .description("run the agent (the default)")
  .addOption(new Option("--log <format>", "how to log").choices(["pretty", "json"]).default("pretty"))
  .allowExcessArguments()
  .action(async (flags, command: Command) => {
    // As the default, it is also where a mistyped command lands.
    const [typed] = command.args;
    if (typed !== undefined) {
      const names = program.commands.map((known) => known.name());
      program.error(`error: unknown command. Did you mean "${closest(typed, names)}"? --help lists them all.`);
    }
    await (await import("./commands/start.ts")).start(flags);
  });

program
  .command("init")
  .description("set or change the model, the admin, the relays and web search")
  .option("--provider <name>", "openai, openrouter, ppq, anthropic, ollama, llamacpp or none")
  .option("--base-url <url>", "any OpenAI-compatible endpoint")
  .option("--model <name>", "the model's name at that provider")
  .option("--api-key <key>", "the provider's API key")
  .option("--no-check", "do not try the model or the relays")
  .option("--admin <npub>", "your own public key")
  .option("--public-relays", "join the usual public relays")
  .option("--no-public-relays", "use only the relay inside the daemon")
  .addOption(new Option("--relays <urls>", "join these relays, separated by commas").conflicts("publicRelays"))
  .option("--search <provider>", "for web search: duckduckgo, searxng, brave or none")
  .option("--search-url <url>", "the address of your SearXNG")
  .option("--search-key <key>", "Brave's API key")
  .action(async (flags) => (await import("./commands/init.ts")).init(flags));

program
  .command("chat")
  .description("talk to the agent, starting it if none is running")
  .action(async (flags) => (await import("./commands/chat.ts")).chat(flags));

program
  .command("ask <text...>")
  .description("send one message and print the answer, starting the agent for it if none is running")
  .option("--timeout <seconds>", "how long to wait for the answer", "600")
  .action(async (words: string[], flags) => (await import("./commands/ask.ts")).ask(words.join(" "), flags));

program
  .command("link")
  .description("print a one-time link that opens the page, ready to chat with the running agent")
  .action(async (flags) => (await import("./commands/link.ts")).link(flags));

program
  .command("restore")
  .description("bring an agent back from its seed phrase or nsec, and any one of its relays")
  .option("--key <secret>", "the seed phrase or nsec (safer on stdin, or when asked)")
  .option("--relay, --relays <urls>", "one or more of its relays, separated by commas")
  .option("--backup <file>", "also import this file, made by export")
  .action(async (flags) => (await import("./commands/restore.ts")).restore(flags));

program
  .command("export <file>")
  .description("save all of the agent's signed events as JSON Lines (- for stdout)")
  .option("--force", "replace the file if it exists")
  .action(async (file: string, flags) => (await import("./commands/export.ts")).exportBackup(file, flags));

program
  .command("import <file>")
  .description("publish the events of an export to the agent's relays (- for stdin)")
  .action(async (file: string, flags) => (await import("./commands/import.ts")).importBackup(file, flags));

program
  .command("mcp")
  .description("offer the agent's tools to an MCP client over stdio: those that read public data, unless told more")
  .option("--offer <tools...>", "also offer these tools, which then run without approval")
  .action(async (flags) => (await import("./commands/mcp.ts")).mcp(flags));

program
  .command("doctor")
  .description("prove that the config, signer, relays, model, clock and sandbox work, and say how to mend them")
  .option("--json", "print the findings as JSON")
  .option("--timeout <seconds>", "how long a relay gets for each step; the model gets six times that", "10")
  .action(async (flags) => (await import("./commands/doctor.ts")).doctor(flags));

program
  .command("status")
  .description("show whether the agent is running, its relays, its work in hand and today's usage")
  .option("--json", "print it as JSON")
  .action(async (flags) => (await import("./commands/status.ts")).status(flags));

program
  .command("service")
  .description("print a systemd or launchd unit that keeps the agent running")
  .option("--install", "write it to this user's folder of units; nothing is enabled or started")
  .option("--force", "with --install, replace a unit that differs")
  .option("--name <name>", "the service's name", "didactyl")
  .addOption(new Option("--format <manager>", "default: this system's").choices(["systemd", "launchd"]))
  .action(async (flags) => (await import("./commands/service.ts")).service(flags));

addSkillCommands(program);
addExamples(program);

// A closed pipe or terminal must not end the agent halfway through a run.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  const detail = process.env.DIDACTYL_DEBUG && error instanceof Error ? error.stack : undefined;
  process.stderr.write(`${printable(detail ?? messageOf(error))}\n`);
  process.exitCode = 1;
}
// Sockets that are still closing would hold the process for seconds.
process.stdout.write("", () => process.exit());
