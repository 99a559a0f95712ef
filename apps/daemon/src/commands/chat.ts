import { createInterface } from "node:readline";
import { DidactylError } from "@didactyl/util";
import { reachAgent } from "../conversation.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";
import { createLog } from "../log.ts";
import { stopSignal } from "../signals.ts";
import { chatPrompt } from "../terminal/chat-prompt.ts";
import { seedPhraseCard } from "../terminal/new-key.ts";
import { createScreen } from "../terminal/screen.ts";
import { inTerminal } from "../terminal/text.ts";
import { askEach } from "./ask.ts";

const PIPED_PATIENCE_SECONDS = 600;

export async function chat(flags: HomeFlags): Promise<void> {
  if (!inTerminal())
    return askEach((signal) => createInterface({ input: process.stdin, signal }), flags, PIPED_PATIENCE_SECONDS);

  const home = locateHome(flags);
  const screen = createScreen();
  const stop = stopSignal();
  const conversation = await reachAgent({
    home,
    log: createLog("pretty", screen.print),
    showWords: (words) => screen.print(seedPhraseCard(words, home)),
    besideChat: true,
  });
  await chatPrompt(conversation, screen, AbortSignal.any([stop, conversation.gone])).finally(conversation.close);
  if (conversation.gone.aborted) throw new DidactylError("agent_stopped", "The agent has stopped.");
}
