import { type Port, socketPort } from "@didactyl/agent/remote";
import type { Login } from "../session.ts";

/** The port of the daemon that serves this page. */
export function daemonPort({ signer }: Login): Port {
  return socketPort({ url: new URL("api/remote", location.href).href.replace(/^http/, "ws"), signer, WebSocket });
}
