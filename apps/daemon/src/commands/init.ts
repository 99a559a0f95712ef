import { loadConfig } from "../config/load.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";
import { agentKey } from "../home/keys.ts";
import { isRunning } from "../home/running.ts";
import { type SetupFlags, setUp } from "../setup/setup.ts";
import { newKeyNotice, seedPhraseCard } from "../terminal/new-key.ts";
import { commandLine } from "../terminal/text.ts";

export async function init(flags: HomeFlags & SetupFlags): Promise<void> {
  const home = locateHome(flags);
  await setUp(home, flags);
  if (isRunning(home)) return console.log("The agent is running. Restart it to use the new settings.");
  const paying = loadConfig(home).config.llm?.pay ? "\nIt then shows a Lightning invoice for its first credit." : "";
  const next = `Run it with: ${commandLine("start", home)}${paying}\nThen send it /starters, for a morning digest and other ready-made skills.`;
  if (loadConfig(home).config.signer.bunker && !process.env.DIDACTYL_NSEC?.trim()) {
    return console.log(`The agent's key stays in your bunker. Its npub is shown at start.\n${next}`);
  }
  const { npub, newWords } = await agentKey(home);
  if (newWords) console.log(process.stdout.isTTY ? seedPhraseCard(newWords, home) : newKeyNotice(home));
  console.log(`Your agent is ${npub}\n${next}`);
}
