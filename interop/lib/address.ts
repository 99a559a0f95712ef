import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/**
 * A port that leads to a relay from another loopback address. Relays limit by address, and the admin's phone does not
 * share the daemon's.
 */
export async function fromAddress(localAddress: string, relay: string): Promise<{ url: string; stop(): void }> {
  const sockets = new Set<Socket>();
  const server = createServer((client) => {
    const onward = connect({ host: "127.0.0.1", port: Number(new URL(relay).port), localAddress });
    client.pipe(onward);
    // rust-nostr misses a challenge that comes together with the handshake, so the two are kept apart.
    onward.once("data", (first) => {
      const end = first.indexOf("\r\n\r\n") + 4;
      client.write(first.subarray(0, end));
      onward.pause().unshift(first.subarray(end));
      setTimeout(() => onward.pipe(client), 500);
    });
    sockets.add(client.on("error", () => onward.destroy())).add(onward.on("error", () => client.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  function stop(): void {
    for (const socket of sockets) socket.destroy();
    server.close();
  }
  return { url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}`, stop };
}
