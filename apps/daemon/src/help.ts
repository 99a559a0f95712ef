import type { Command } from "commander";

const ENVIRONMENT = `
Environment (each wins over the config file, and none is stored):
  DIDACTYL_HOME          the home, as --home
  DIDACTYL_NSEC          the agent's key, as nsec or hex
  DIDACTYL_ADMIN         your own public key
  DIDACTYL_RELAYS        relays, separated by commas
  DIDACTYL_LLM_BASE_URL  an OpenAI-compatible endpoint
  DIDACTYL_LLM_MODEL     the model's name there
  DIDACTYL_LLM_API_KEY   its API key
  DIDACTYL_DEBUG         print the stack of an error
  NO_COLOR               print no colours`;

/** By command, what follows `didactyl` and what that does. */
const EXAMPLES: Record<string, [line: string, effect: string][]> = {
  "": [
    ["", "set up, start and chat"],
    ["doctor", "find out why it does not answer"],
    ["service --install", "keep it running"],
    ["init --help", "the flags and examples of one command"],
  ],
  start: [
    ["", "in a terminal, with a chat; /help lists its commands"],
    ["--log json", "for a log collector; asks nothing"],
    ["--home ~/second", "another agent, which needs its own http.port"],
  ],
  init: [
    ["", "answer questions"],
    ["--provider ollama --model qwen3", "use a local model"],
    ["--admin npub1… --public-relays", "reach it from your phone"],
  ],
  chat: [
    ["", "/help lists the slash commands"],
    ["< questions.txt", "one message a line"],
  ],
  ask: [
    ['"Summarise my feed"', "only the answer goes to stdout"],
    ["/usage", "slash commands need no model"],
  ],
  link: [["", "open what it prints in a browser on this machine"]],
  restore: [
    ["--relay wss://nos.lol", "asks for the seed phrase"],
    ["--backup agent.jsonl < phrase.txt", "from an export"],
  ],
  export: [["agent.jsonl", "the key is not in it; keep that too"]],
  import: [["agent.jsonl", "fill new relays, or ones that lost events"]],
  mcp: [["--offer nostr_post", "the command to give your MCP client"]],
  skill: [["list", "see what it has learnt"]],
  "skill import": [["digest.md skills/", "a file and a folder"]],
  "skill export": [
    ["digest", "print one"],
    ["--out skills", "save them all"],
  ],
  "skill list": [["--json", "for scripts"]],
  "skill show": [["digest", "see why it does not fire"]],
  "skill preview": [['--file digest.md "hello"', "try a file before importing it"]],
  doctor: [
    ["", "exits with 1 if a check fails"],
    ["--json --timeout 30", "for scripts, on a slow link"],
  ],
  status: [
    ["", "exits with 3 unless the agent is running"],
    ["--json", "for scripts"],
  ],
  service: [
    ["", "print the unit"],
    ["--install", "write it, and say how to start it"],
    ["--install --name work --home ~/work", "a second agent"],
  ],
};

/** Ends the help of a command, and of those under it, with examples. */
export function addExamples(command: Command, path = ""): void {
  const rows = (EXAMPLES[path] ?? []).map(([line, effect]) => ({
    typed: ["didactyl", path, line].filter(Boolean).join(" "),
    effect,
  }));
  const width = Math.max(0, ...rows.map(({ typed }) => typed.length));
  const lines = rows.map(({ typed, effect }) => `  ${typed.padEnd(width)}  # ${effect}`);
  if (lines.length) command.addHelpText("after", `\nExamples:\n${lines.join("\n")}`);
  const isMain = path === "" || path === "start";
  command.addHelpText("after", isMain ? ENVIRONMENT : '\n"didactyl --help" lists the environment variables.');
  for (const inner of command.commands) addExamples(inner, `${path} ${inner.name()}`.trim());
}
