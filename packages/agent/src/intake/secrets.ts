// What becomes of a message from the admin that holds a secret. No model reads it.
import type { OwnMessage } from "../channels/channel.ts";
import { parseCommand } from "../commands/parse.ts";
import { tokensIn } from "../credit/tokens.ts";
import type { Settings } from "../settings/schema.ts";
import { holdsLinkSecret } from "../settings/secrets.ts";

const HOLDS_BUNKER =
  "That message holds the secret of a bunker:// link, so I did not read it. To let me post as you, put the link in " +
  "the page's Settings, or in config.json as admin.bunker.";
const HOLDS_WALLET =
  "That message holds the secret of a wallet's link, so I did not read it. To let me pay from that wallet, put the " +
  "link in the page's Wallet, or in config.json as wallet.nwc.";

/** A link is refused, and a Cashu token goes to the wallet if there is one. */
export function guardingSecrets(message: OwnMessage, { wallet, llm }: Settings): OwnMessage {
  const { text, toolCall } = message;
  if (toolCall) return message;
  // A link may be wrapped, so all that follows its start is dropped.
  if (holdsLinkSecret(text.replace(/[\s>]/g, ""))) {
    const refusal = /bunker:/i.test(text) ? HOLDS_BUNKER : HOLDS_WALLET;
    return { ...message, refusal, text: text.replace(/(bunker|connect):.*/is, "$1:[secret]") };
  }
  const isForWallet = (wallet?.mints?.length || wallet?.nwc || llm?.pay) && tokensIn(text).length > 0;
  if (!isForWallet || (parseCommand(text) && !message.isLiteral)) return message;
  return { ...message, text: `/wallet ${text}`, isLiteral: undefined };
}
