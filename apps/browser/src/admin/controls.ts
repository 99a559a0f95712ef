// Remote control of each of the admin's agents, on the same relay connections and pace as the DMs.
import { nostrPort, type Port } from "@didactyl/agent/remote";
import { createListeners } from "@didactyl/util";
import { type Control, openControl } from "../remote/control.ts";
import { daemonPort } from "../remote/daemon-port.ts";
import type { Login } from "../session.ts";
import type { Chats } from "./chats.ts";

export interface Controls {
  /** Undefined if the signer lacks NIP-44, which remote control needs. */
  of(pubkey: string): Control | undefined;
  /** Names the agent whose views are open. */
  show(pubkey: string | undefined): void;
  onChange(listener: () => void): () => void;
}

/** `daemon` is the agent, if any, that the page's own origin serves. */
export function openControls(login: Login, chats: Chats, daemon?: string): Controls {
  const { signer } = login;
  const controls = new Map<string, Control>();
  const changed = createListeners();
  let shown: string | undefined;

  function portTo(peer: string): Port {
    const port = nostrPort({ signer, peer, transport: chats.transport, relays: () => chats.relaysOf(peer) });
    const { timing } = port;
    return {
      ...port,
      // The agents that are not shown share one renewal, so that any number of them costs a relay the same.
      get timing() {
        const sharing = peer === shown ? 1 : Math.max(1, controls.size - 1);
        return timing && { ...timing, renewMs: timing.renewMs * sharing };
      },
    };
  }

  function followAgents(): void {
    const agents = chats.agents().map(({ pubkey }) => pubkey);
    for (const [pubkey, { close }] of controls) if (!agents.includes(pubkey) && controls.delete(pubkey)) close();
    for (const pubkey of agents) {
      if (controls.has(pubkey) || !signer.nip44) continue;
      const control =
        pubkey === daemon ? openControl(login, daemonPort(login), "link") : openControl(login, portTo(pubkey), "nostr");
      control.remote.onChange(changed.emit);
      controls.set(pubkey, control);
    }
  }
  chats.onChange(followAgents);
  followAgents();

  return {
    of: (pubkey) => controls.get(pubkey),
    onChange: changed.add,
    show(pubkey) {
      shown = pubkey;
      controls.get(pubkey ?? "")?.remote.refresh();
    },
  };
}
