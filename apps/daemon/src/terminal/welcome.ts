import type { Daemon } from "../daemon.ts";
import type { Home } from "../home/home.ts";
import { LINK_TERMS } from "../http/link.ts";
import { qrCode } from "./qr.ts";
import { commandLine, paint } from "./text.ts";

/** What a person reads once the agent runs: how to reach it, or why nothing else can. */
export function welcome({ agent, embeddedOnly, page }: Daemon, home: Home): string {
  const { npub, admin, model } = agent.status();
  const init = paint("bold", commandLine("init", home));
  const lines = ["", `Your agent is ${paint("bold", npub)}`];
  if (embeddedOnly) {
    lines.push(
      "It uses only the relay inside this daemon, so no phone can reach it,",
      "and the 12 words would bring back its key but none of its state.",
      `To change that, run ${init} and join public relays.`,
    );
  } else if (admin) {
    lines.push(qrCode(`nostr:${npub}`));
    lines.push("Scan this with your Nostr app, and send it a direct message.");
  } else {
    lines.push(`It answers only this terminal. To write from your phone, give it your npub: ${init}`);
  }
  if (page) {
    lines.push(
      `To chat in your browser, open ${paint("bold", page.newLink())}`,
      `${LINK_TERMS} For another: ${paint("bold", commandLine("link", home))}`,
    );
  }
  if (!model) lines.push(`No model is set, so only slash commands work. To set one: ${init}`);
  return `${lines.join("\n")}\n`;
}
