import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { type RawData, WebSocket, WebSocketServer } from "ws";

export interface RelayInterrupter {
  url: string;
  /** Drops the next event of this kind, in either direction, and then resolves. */
  next(kind: number): Promise<void>;
  stop(): void;
}

/** A proxy on loopback for a relay. */
export async function relayInterrupter(target: string): Promise<RelayInterrupter> {
  let planned: { kind: number; resolve(): void } | undefined;
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (client) => {
    const relay = new WebSocket(target);
    const isOpen = new Promise((resolve) => relay.on("open", resolve));
    const passTo = (socket: WebSocket) => (data: RawData) => {
      if (!planned || !String(data).includes(`"kind":${planned.kind}`))
        return void isOpen.then(() => socket.send(String(data)));
      planned.resolve();
      planned = undefined;
    };
    client.on("message", passTo(relay)).on("close", () => relay.terminate());
    relay.on("message", passTo(client)).on("close", () => client.terminate());
    for (const socket of [client, relay]) socket.on("error", () => {});
  });
  await once(server, "listening");
  return {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}`,
    next: (kind) => new Promise((resolve) => (planned = { kind, resolve })),
    stop: () => server.close(),
  };
}
