// The WebSocket by which the page of a link controls the agent. Only the local owner's key is accepted.
import type { Agent } from "@didactyl/agent";
import { type WebSocket, WebSocketServer } from "ws";
import { curve } from "../curve.ts";
import type { HttpOptions } from "./server.ts";

export const REMOTE_PATH = "/api/remote";
const MAX_CONNECTIONS = 64;
const MAX_FRAME_BYTES = 512 * 1024;
/** A page that has stopped reading is dropped, and connects again when it wakes. */
const MAX_UNREAD_BYTES = 64 * 1024 * 1024;

export interface RemoteContext {
  agent(): Agent | undefined;
  /** The local owner's public key. */
  owner: string;
  secrets: string[];
}

export function remoteSocket({
  agent,
  owner,
  secrets,
}: RemoteContext): Pick<HttpOptions, "upgrade"> & { close(): void } {
  const server = new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME_BYTES });

  async function serve(socket: WebSocket, served: Agent): Promise<void> {
    const { acceptSocket, serveAgent } = await import("@didactyl/agent/remote");
    const port = await acceptSocket(socket, { admits: (pubkey) => pubkey === owner, curve });
    if (!port || socket.readyState !== socket.OPEN) return;
    const send = (text: string): ReturnType<typeof port.send> =>
      socket.bufferedAmount > MAX_UNREAD_BYTES ? socket.terminate() : port.send(text);
    socket.on("close", serveAgent(served, { ...port, send }, { secrets }));
  }

  return {
    upgrade(request, stream, head) {
      const served = agent();
      if (!served || server.clients.size >= MAX_CONNECTIONS) {
        stream.on("error", () => {});
        stream.end("HTTP/1.1 503 Not now\r\nConnection: close\r\n\r\n", () => stream.destroy());
      } else
        server.handleUpgrade(request, stream, head, (socket) => {
          socket.on("error", () => {});
          serve(socket, served).catch(() => socket.terminate());
        });
    },
    close() {
      server.close();
      for (const socket of server.clients) socket.terminate();
    },
  };
}
