import { defineTool, type Tool, type ToolSet } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import { startBackgroundWork } from "./background.ts";
import { describeMelt, describeNutzap, describeToken } from "./describe.ts";
import { INPUT } from "./inputs.ts";
import type { Wallet } from "./wallet.ts";

const NO_MINT =
  "The wallet is off, because no mint is set. The owner can add the URL of a Cashu mint that they trust to " +
  'wallet.mints in the settings: "wallet": { "mints": ["https://…"] }.';

/**
 * A Cashu wallet (NIP-60) that pays and receives by Lightning, by token and by nutzap (NIP-61). It is off until
 * `wallet.mints` names a mint, and most of its code loads on first use.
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
    async function wallet(): Promise<Wallet> {
      if (host.settings().mints.length === 0) throw new DidactylError("no_mint", NO_MINT);
      const { createWallet } = await import("./wallet.ts");
      loaded ??= createWallet(host);
      return loaded;
    }
    const tool = <Input>({ name, ...rest }: Tool<Input>): Tool<Input> =>
      defineTool({
        name: `cashu_wallet_${name}`,
        group: "wallet",
        reads: ["private"],
        // The wallet's state is encrypted, and only the running agent's journal of payments outlives the process.
        needs: ["nip44", "running"],
        resumable: true,
        timeoutMs: 180_000,
        ...rest,
      });

    return {
      groups: { wallet: "Cashu balance, Lightning, tokens, nutzaps" },
      notSetUp: (): Record<string, string> => (host.settings().mints.length === 0 ? { wallet: NO_MINT } : {}),
      stop: startBackgroundWork(host, wallet),
      tools: [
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
          run: async (input, call) => (await wallet()).invoice(input, call),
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
          description: "Pay a Lightning invoice.",
          input: INPUT.melt,
          effect: async (input) => (await wallet()).priceMelt(input),
          describe: describeMelt,
          run: async (input, call) => (await wallet()).pay(input, call),
        }),
        tool({
          name: "send_token",
          description: "Send someone ecash. The token goes to them by DM, and you never see it.",
          input: INPUT.sendToken,
          effect: async (input) => (await wallet()).priceToken(input),
          describe: (input) => describeToken(host, input),
          run: async (input, call) => (await wallet()).pay(input, call),
        }),
        tool({
          name: "receive_token",
          description: "Take a Cashu token into your wallet.",
          input: INPUT.receiveToken,
          effect: "store",
          run: async (input, call) => (await wallet()).receive(input, call),
        }),
        tool({
          name: "nutzap",
          description:
            "Public NIP-61 tips. send: needs recipient and amount. redeem: collect those sent to you. " +
            "enable: publish how to nutzap you.",
          input: INPUT.nutzap,
          describe: (input) => describeNutzap(host, input),
          async effect(input) {
            if (input.action === "send") return (await wallet()).priceNutzap(input);
            return { effect: input.action === "redeem" ? "store" : "control" };
          },
          async run(input, call) {
            const { pay, redeem, enable } = await wallet();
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
