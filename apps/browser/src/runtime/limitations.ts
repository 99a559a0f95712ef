import type { ToolPack } from "@didactyl/agent";
import type { Login } from "../session.ts";

/** `pack` without the tools that could only fail with this signer. */
export function withinSigner(pack: ToolPack): ToolPack {
  return async (host) => {
    const set = await pack(host);
    if (host.signer.nip44) return set;
    const tools = set.tools.filter(({ needs }) => !needs?.includes("nip44"));
    const groups = Object.entries(set.groups ?? {}).filter(([name]) => tools.some(({ group }) => group === name));
    return { ...set, tools, groups: Object.fromEntries(groups), prompt: undefined };
  };
}

export function limitationsOf({ method, signer }: Login): string[] {
  if (method === "read-only") {
    return ["A public key cannot sign or decrypt, so the agent does not run here, and only what is public is shown."];
  }
  if (signer.nip44) return [];
  return [
    "This signer lacks NIP-44 encryption, so memory, tasks, notes, the wallet, private skills and NIP-17 messages are off. " +
      (signer.nip04 ? "DMs use NIP-04. " : "It lacks NIP-04 too, so DMs are off. ") +
      "Settings and the conversation stay in this browser, and the page cannot tell whether the agent also runs elsewhere. " +
      "If the signer gains NIP-44, reload the page.",
  ];
}
