import type { Tool, ToolSet } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import { startBackgroundWork } from "./background.ts";
import { walletTool } from "./define.ts";
import { describeLightningPay, describeMelt, describeNutzap, describeToken, describeZap } from "./describe.ts";
import { INPUT } from "./inputs.ts";
import type { Wallet } from "./wallet.ts";

const NO_MINT =
  "The wallet is off, because no mint is set. The owner can add the URL of a Cashu mint that they trust to " +
  'wallet.mints in the settings: "wallet": { "mints": ["https://…"] }. For Lightning alone, wallet.nwc connects their own wallet.';
const NO_ECASH =
  "I hold no ecash, because wallet.mints names no mint. Zaps and Lightning payments come from the wallet in wallet.nwc.";
/** A zap with splits is several payments. */
const ZAP_TIMEOUT_MS = 600_000;

/**
 * A Cashu wallet (NIP-60) that pays and receives by Lightning, by token and by nutzap (NIP-61). It also sends zaps
 * (NIP-57), and can pay from the owner's own wallet (NIP-47). It is off until `wallet.mints` or `wallet.nwc` is set, and most of its code loads on first use.
 *
 * @example
 * const agent = createAgent({
 *   signer,
 *   transport,
 *   storage,
 *   tools: [cashuTools()],
 *   settings: { wallet: { mints: ["https://mint.example"] }, budget: { daily_sats: 100 } },
 * });
 */
export function cashuTools(): (host: Host) => ToolSet {
  return (host) => {
    let loaded: Wallet | undefined;
    const hasMint = (): boolean => host.settings().mints.length > 0;
    const isOn = (): boolean => hasMint() || Boolean(host.walletConnect?.());
    async function load(isUsable: boolean): Promise<Wallet> {
      if (!isUsable) throw new DidactylError("no_mint", isOn() ? NO_ECASH : NO_MINT);
      const { createWallet } = await import("./wallet.ts");
      loaded ??= createWallet(host);
      return loaded;
    }
    const wallet = (): Promise<Wallet> => load(isOn());
    const ecash = (): Promise<Wallet> => load(hasMint());
    const tool = <Input extends object>({ name, ...rest }: Tool<Input>): Tool<Input> =>
      walletTool({ name: `cashu_wallet_${name}`, ...rest });

    return {
      groups: { wallet: "balance, zaps, Lightning, Cashu tokens" },
      notSetUp: (): Record<string, string> => (isOn() ? {} : { wallet: NO_MINT }),
      purse: async () => (await ecash()).purse,
      stop: startBackgroundWork(host, wallet),
      tools: [
        walletTool({
          name: "nostr_zap",
          description: "Zap a person or a note: a public Lightning tip (NIP-57).",
          input: INPUT.zap,
          timeoutMs: ZAP_TIMEOUT_MS,
          effect: async (input, gate) => (await wallet()).priceLightning(input, gate),
          describe: (input) => describeZap(host, input),
          run: async (input, call) => (await wallet()).payLightning(input, call),
        }),
        walletTool({
          name: "lightning_pay",
          description: "Pay a Lightning invoice or a Lightning address.",
          input: INPUT.lightningPay,
          effect: async (input, gate) => (await wallet()).priceLightning(input, gate),
          describe: describeLightningPay,
          run: async (input, call) => (await wallet()).payLightning(input, call),
        }),
        walletTool({
          name: "lightning_receive",
          description:
            "Get an invoice to be paid with. It pays into the admin's wallet if one is connected, or else into yours.",
          input: INPUT.lightningReceive,
          effect: "store",
          run: async (input, call) => (await wallet()).lightningInvoice(input, call),
        }),
        tool({
          name: "balance",
          description: "Your balance in sats, checked with the mints, and any unfinished payments.",
          input: INPUT.balance,
          effect: "none",
          run: async () => (await wallet()).balance(),
        }),
        tool({
          name: "mint_quote",
          description: "Get a Lightning invoice that tops up your wallet. The sats are collected once it is paid.",
          input: INPUT.mintQuote,
          effect: "store",
          run: async (input, call) => (await ecash()).invoice(input, call),
        }),
        tool({
          name: "mint_check",
          description: "See whether a top-up invoice was paid, and collect the sats.",
          input: INPUT.mintCheck,
          effect: "store",
          run: async (input) => (await wallet()).collect(input),
        }),
        tool({
          name: "melt",
          description: "Pay a Lightning invoice with ecash.",
          input: INPUT.melt,
          effect: async (input) => (await ecash()).priceMelt(input),
          describe: describeMelt,
          run: async (input, call) => (await ecash()).pay(input, call),
        }),
        tool({
          name: "send_token",
          description: "Send someone ecash. The token goes to them by DM, and you never see it.",
          input: INPUT.sendToken,
          effect: async (input) => (await ecash()).priceToken(input),
          describe: (input) => describeToken(host, input),
          run: async (input, call) => (await ecash()).pay(input, call),
        }),
        tool({
          name: "receive_token",
          description: "Take a Cashu token into your wallet.",
          input: INPUT.receiveToken,
          effect: "store",
          run: async (input, call) => (await ecash()).receive(input, call),
        }),
        tool({
          name: "nutzap",
          description:
            "Public NIP-61 tips. send: needs recipient and amount. redeem: collect those sent to you. " +
            "enable: publish how to nutzap you.",
          input: INPUT.nutzap,
          describe: (input) => describeNutzap(host, input),
          async effect(input) {
            if (input.action === "send") return (await ecash()).priceNutzap(input);
            return { effect: input.action === "redeem" ? "store" : "control" };
          },
          async run(input, call) {
            const { pay, redeem, enable } = await ecash();
            if (input.action === "send") return pay(input, call);
            return input.action === "redeem" ? redeem() : enable();
          },
        }),
        tool({
          name: "history",
          description: "What came into and went out of your wallet, newest first.",
          input: INPUT.history,
          effect: "none",
          run: async (input) => (await wallet()).history(input),
        }),
      ],
    };
  };
}
