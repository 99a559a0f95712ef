import type { ToolPack } from "@didactyl/agent";
import type { ToolSet } from "@didactyl/core";
import { keyedQueue, messageOf } from "@didactyl/util";
import { withinSigner } from "../limitations.ts";

/** The wallet's tools load on demand, or as soon as it is set up, since there may then be payments to finish. */
export function walletPack(onSettingsChange: (listener: () => void) => void): ToolPack {
  return async (host) => {
    const queue = keyedQueue();
    let opened: ToolSet | undefined;

    const open = (): Promise<ToolSet> =>
      queue.run("", async () => {
        opened ??= await withinSigner((await import("@didactyl/tools-cashu")).cashuTools())(host);
        if (host.stopping.aborted) await opened.stop?.();
        return opened;
      });

    function openIfOn(): void {
      if (host.settings().mints.length === 0 && !host.walletConnect?.()) return;
      open().catch((error) => host.warn("wallet", `The wallet could not be loaded: ${messageOf(error)}`));
    }
    onSettingsChange(openIfOn);
    openIfOn();
    return { tools: [], onDemand: open, stop: () => opened?.stop?.() };
  };
}
