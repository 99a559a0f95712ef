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
  const { npub, newWords } = await agentKey(home);
  if (newWords) console.log(process.stdout.isTTY ? seedPhraseCard(newWords, home) : newKeyNotice(home));
  console.log(`Your agent is ${npub}\nRun it with: ${commandLine("start", home)}`);
}
