import { existsSync } from "node:fs";
import { codeOf, DidactylError, messageOf } from "@didactyl/util";
import { type Daemon, startDaemon } from "../daemon.ts";
import { type Home, type HomeFlags, locateHome } from "../home/home.ts";
import { claimHome, readRunInfo } from "../home/running.ts";
import { LINK_TERMS } from "../http/link.ts";
import { createLog, type LogFormat } from "../log.ts";
import { stopSignal, untilAborted } from "../signals.ts";
import { seedPhraseCard } from "../terminal/new-key.ts";
import { createScreen, type Screen } from "../terminal/screen.ts";
import { commandLine, inTerminal } from "../terminal/text.ts";

function alreadyRunning(home: Home): DidactylError {
  const pid = readRunInfo(home)?.pid;
  return new DidactylError(
    "already_running",
    `An agent is already running in ${home.folder}${pid ? ` (process ${pid})` : ""}. ` +
      `Talk to it with "${commandLine("chat", home)}", or give a second agent its own --home and http.port.`,
  );
}

async function openChat(daemon: Daemon, home: Home, screen: Screen, signal: AbortSignal): Promise<void> {
  const { welcome } = await import("../terminal/welcome.ts");
  const { offerFirstCredit } = await import("../terminal/first-credit.ts");
  const { openConversation } = await import("../conversation.ts");
  const { chatPrompt } = await import("../terminal/chat-prompt.ts");
  const conversation = await openConversation(home, daemon.info());
  screen.print(welcome(daemon, home));
  // The chat does not wait for a mint. If this fails, the first answer has an invoice.
  offerFirstCredit(daemon, screen.print, signal).catch(() => {});
  await chatPrompt(conversation, screen, signal).finally(conversation.close);
}

export async function start(flags: HomeFlags & { log: LogFormat }): Promise<void> {
  const home = locateHome(flags);
  const screen = createScreen();
  const log = createLog(flags.log, screen.print);
  const interactive = flags.log === "pretty" && inTerminal();
  let daemon: Daemon | undefined;
  try {
    const claim = claimHome(home);
    if (!claim) throw alreadyRunning(home);
    if (interactive && !home.configRequired && !existsSync(home.configFile)) {
      await (await import("../setup/setup.ts")).setUp(home, { check: true });
    }
    const signal = stopSignal();
    const showWords = interactive ? (words: string) => screen.print(seedPhraseCard(words, home)) : undefined;
    daemon = await startDaemon({ home, claim, log, showWords, besideChat: interactive });

    if (interactive) return await openChat(daemon, home, screen, signal);
    if (daemon.embeddedOnly) {
      const fix = `"${commandLine("init --admin NPUB --public-relays", home)}" changes that.`;
      log.warn(
        "embedded_only",
        `No relays are configured, so no phone can reach the agent and its key alone restores no state. ${fix}`,
      );
    }
    if (daemon.page) {
      log.info(
        "page",
        `The page is at ${daemon.page.address}. "${commandLine("link", home)}" gives a link that signs you in.`,
      );
      // JSON logs get collected, and the link is a secret.
      if (flags.log === "pretty") log.info("link", `${daemon.page.newLink()} ${LINK_TERMS}`);
    }
    const info = daemon.info();
    log.info("ready", `${info.npub} is listening on ${info.relays.join(", ")}`, { ...info });
    await untilAborted(signal);
  } catch (error) {
    if (flags.log === "json") log.info("error", messageOf(error), { code: codeOf(error) ?? "internal" });
    throw error;
  } finally {
    await daemon?.stop();
    if (daemon) log.info("stopped", "The agent has stopped.");
  }
}
