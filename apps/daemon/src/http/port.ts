import { messageOf } from "@didactyl/util";
import type { Config } from "../config/schema.ts";
import { curve } from "../curve.ts";
import type { Log } from "../log.ts";
import { embeddedRelay } from "../relay/embedded-relay.ts";
import { type Grant, linkTo, openLinks } from "./link.ts";
import { hasPage, pageRoute } from "./page.ts";
import { REMOTE_PATH, type RemoteContext, remoteSocket } from "./remote-socket.ts";
import { daemonRoutes, type RouteContext } from "./routes.ts";
import { type HttpServer, serveHttp } from "./server.ts";

type PortContext = Pick<Parameters<typeof embeddedRelay>[0], "events" | "owners"> &
  Omit<RouteContext, "relayInfo"> &
  RemoteContext & { log: Log; token: string; grant(): Grant | undefined };

export interface Port extends HttpServer {
  /** Undefined if the daemon was built without its page. */
  page?: { address: string; newLink(): string };
}

/** Opens the daemon's port, with the embedded relay, remote control and the routes on it. */
export async function servePort(
  { host, port, public_url: publicUrl }: Config["http"],
  { events, owners, log, token, grant, owner, secrets, ...context }: PortContext,
): Promise<Port> {
  const links = openLinks(grant);
  const page = await pageRoute();
  const relay = embeddedRelay({ events, owners, curve });
  const remote = remoteSocket({ agent: context.agent, owner, secrets });
  const server = await serveHttp({
    host,
    port,
    publicUrl,
    token,
    routes: [...daemonRoutes({ ...context, relayInfo: relay.info }), ...links.routes, page],
    upgrade: (request, ...rest) => (request.url === REMOTE_PATH ? remote : relay).upgrade(request, ...rest),
    onError: (error) => log.warn("http", messageOf(error)),
  }).catch((error) => {
    relay.close();
    throw error;
  });
  const address = `http://${server.authority}/`;
  return {
    ...server,
    page: hasPage() ? { address, newLink: () => linkTo(address, links.newCode()) } : undefined,
    close() {
      relay.close();
      remote.close();
      server.close();
    },
  };
}
