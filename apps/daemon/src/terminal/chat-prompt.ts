import { createInterface } from "node:readline";
import { keyedQueue, messageOf, systemClock, timerSlot } from "@didactyl/util";
import type { Conversation } from "../conversation.ts";
import { invoiceCodeIn } from "./qr.ts";
import type { Screen } from "./screen.ts";
import { paint, printable } from "./text.ts";

/** Lines that arrive closer together than this were pasted, and make one message. */
const PASTE_GAP_MS = 20;

/** Chats in the terminal until Ctrl-C, Ctrl-D or the signal. */
export async function chatPrompt({ client, agent }: Conversation, screen: Screen, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return;
  screen.print(
    paint("dim", "/starters offers a morning digest, an alert on words, and a summary of replies and zaps."),
  );
  screen.print(paint("dim", "Type a message. /help lists the commands, and Ctrl-C leaves.\n"));
  const prompt = createInterface({
    input: process.stdin,
    output: process.stdout,
    prompt: paint("bold", "you › "),
    signal,
  });
  screen.prompt = prompt;
  const stopListening = client.onMessage(({ text }) => {
    screen.print(`${paint("cyan", "agent ›")} ${printable(text)}\n`);
    const code = invoiceCodeIn(text);
    if (code) screen.print(`${code}\n`);
  });

  const lines: string[] = [];
  const pasteEnd = timerSlot(systemClock);
  const sending = keyedQueue();
  function send(): void {
    const text = lines.splice(0).join("\n");
    if (!text.trim()) return;
    sending
      .run("", () => client.send(agent, text))
      .catch((error) => screen.print(paint("red", `Not sent: ${printable(messageOf(error))}`)));
  }
  prompt.on("line", (line) => {
    lines.push(line);
    pasteEnd.set(PASTE_GAP_MS, send);
    prompt.prompt();
  });
  prompt.prompt();

  await new Promise((resolve) => prompt.once("close", resolve));
  screen.prompt = undefined;
  screen.print("");
  send();
  await sending.idle();
  stopListening();
}
