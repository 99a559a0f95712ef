import { DidactylError } from "@didactyl/util";
import { type Conversation, reachAgent } from "../conversation.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";
import { createLog } from "../log.ts";
import { stopSignal } from "../signals.ts";
import { printable } from "../terminal/text.ts";

/** Sends each text once the one before is answered. Only the answers go to stdout. */
export async function askEach(
  texts: (stop: AbortSignal) => Iterable<string> | AsyncIterable<string>,
  flags: HomeFlags,
  seconds: number,
): Promise<void> {
  const stop = stopSignal();
  const log = createLog("pretty", (line) => process.stderr.write(`${printable(line)}\n`));
  const conversation = await reachAgent({ home: locateHome(flags), log, besideChat: true });
  try {
    for await (const text of texts(stop)) {
      if (text.trim()) process.stdout.write(`${printable(await answerTo(text, conversation, seconds, stop))}\n`);
    }
  } finally {
    await conversation.close();
  }
}

async function answerTo(
  text: string,
  { client, agent, gone }: Conversation,
  seconds: number,
  stop: AbortSignal,
): Promise<string> {
  const late = AbortSignal.timeout(Math.ceil(seconds * 1000));
  const signal = AbortSignal.any([stop, gone, late]);
  try {
    return (await client.ask(agent, text, signal)).text;
  } catch (error) {
    if (!signal.aborted) throw error;
    const cause = gone.aborted
      ? "The agent stopped before it answered."
      : late.aborted
        ? `No answer came in ${seconds} seconds.`
        : "Stopped waiting.";
    throw new DidactylError("no_answer", `${cause} It may still act on the message, now or at its next start.`);
  }
}

export async function ask(text: string, flags: HomeFlags & { timeout: string }): Promise<void> {
  const seconds = Number(flags.timeout);
  if (!(seconds > 0 && seconds <= 86_400))
    throw new DidactylError("bad_flag", "--timeout: Use a number of seconds, up to 86400.");
  if (!text.trim()) throw new DidactylError("bad_flag", "The message is empty.");
  await askEach(() => [text], flags, seconds);
}
