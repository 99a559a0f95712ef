import type { Daemon } from "../daemon.ts";
import type { Home } from "../home/home.ts";
import { LINK_TERMS } from "../http/link.ts";
import { invoiceCodeIn, qrCode } from "./qr.ts";
import { commandLine, paint, printable } from "./text.ts";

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

/** An invoice for an agent that is to pay for its model, and has yet to buy any credit. */
export async function firstInvoice({ agent }: Daemon): Promise<string | undefined> {
  const { llm, wallet } = agent.settings();
  if (!llm?.pay || llm.api_key || wallet?.nwc || (await agent.call("cashu_wallet_balance")).sats) return undefined;
  const { text } = await agent.command("/wallet topup");
  const opening = "It has no credit to think with yet. You can also paste a Cashu token here.";
  return `${opening}\n${printable(text)}\n${invoiceCodeIn(text) ?? ""}\n`;
}
