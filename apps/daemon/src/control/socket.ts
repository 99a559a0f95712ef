// The control socket, by which this user's commands reach a running daemon, whether or not its HTTP port is on.
//
// It carries the protocol of `@didactyl/agent/remote` with no sign-in, so whoever can open it is the admin. It is
// therefore closed to other users, and hidden from the agent's own tools along with the rest of the home.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { Agent } from "@didactyl/agent";
import type { ServeOptions } from "@didactyl/agent/remote";
import { messageOf } from "@didactyl/util";
import type { Home } from "../home/home.ts";
import type { Log } from "../log.ts";
import { linePort } from "./line-port.ts";

/** The limit of macOS. Linux allows 107. Node cuts a longer path short without a word. */
const MAX_PATH_BYTES = 103;

export const fitsSocket = (path: string): boolean => Buffer.byteLength(path) <= MAX_PATH_BYTES;

interface Place {
  /** Set if the socket is not in the home. */
  address?: string;
  /** The folder that was made for it there, which tools must not see. */
  folder?: string;
}

export interface ControlSocket extends Place {
  /** Until this is called, and after the returned function is, every connection is dropped. */
  serve(agent: Agent, options: ServeOptions): () => void;
  close(): void;
}

async function listenPrivately(server: Server, path: string): Promise<void> {
  if (!fitsSocket(path)) throw new Error(`${path} is too long for a socket.`);
  // The file is made within `listen`, so it is never open to others, as it would be before a chmod.
  const mask = process.umask(0o077);
  try {
    server.listen(path);
  } finally {
    process.umask(mask);
  }
  await once(server, "listening");
}

async function listen(server: Server, { socketFile }: Home): Promise<Place> {
  if (process.platform === "win32") {
    // Only its owner may write to a pipe. The name is random, so that nobody else can take it first.
    const address = `\\\\.\\pipe\\didactyl-${randomUUID()}`;
    await listenPrivately(server, address);
    return { address };
  }
  try {
    // We hold the home's lock, so one that is there was left by a crash.
    rmSync(socketFile, { force: true });
    await listenPrivately(server, socketFile);
    return {};
  } catch {
    // The home's path is too long, or its file system has no sockets.
    const name = basename(socketFile);
    const parent = fitsSocket(join(tmpdir(), "didactyl-XXXXXX", name)) ? tmpdir() : "/tmp";
    const folder = mkdtempSync(join(parent, "didactyl-"));
    await listenPrivately(server, join(folder, name));
    return { address: join(folder, name), folder };
  }
}

/** Call it only while holding the home. If no socket can be made, it warns, and the daemon runs without. */
export async function openControlSocket(home: Home, log: Log): Promise<ControlSocket> {
  const warn = (error: unknown): undefined =>
    void log.warn("status", `The commands status, skill and mcp may not reach this daemon: ${messageOf(error)}`);
  let accept: ((socket: Socket) => Promise<void>) | undefined;
  const server = createServer((socket) => {
    socket.on("error", () => {});
    if (accept) accept(socket).catch(() => socket.destroy());
    else socket.destroy();
  });
  const place = await listen(server, home).catch(warn);
  server.on("error", warn);

  return {
    ...place,
    serve(agent, options) {
      const open = new Set<Socket>();
      accept = async (socket) => {
        open.add(socket.on("close", () => open.delete(socket)));
        const { serveAgent } = await import("@didactyl/agent/remote");
        if (!socket.destroyed) socket.on("close", serveAgent(agent, linePort(socket), options));
      };
      return () => {
        accept = undefined;
        for (const socket of open) socket.destroy();
      };
    },
    close() {
      server.close();
      if (place?.folder) rmSync(place.folder, { recursive: true, force: true });
    },
  };
}
