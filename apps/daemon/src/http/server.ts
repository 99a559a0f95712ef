import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { Duplex } from "node:stream";
import { DidactylError, messageOf } from "@didactyl/util";
import { BODY_TOO_LARGE } from "./body.ts";
import { ownNamesOnly } from "./own-names.ts";
import { bearsToken } from "./token.ts";

export interface Route {
  /** A GET route also answers HEAD. */
  method: "GET" | "POST";
  /** Matches the whole path, without the query. Its groups become `parameters`, still percent-encoded. */
  path: RegExp;
  /** Only for requests whose Accept header names this type. */
  accepts?: string;
  /** Only for requests with `Authorization: Bearer` and the token. Set it on whatever shows state or starts a run. */
  needsToken?: boolean;
  handle(request: IncomingMessage, response: ServerResponse, parameters: string[]): void | Promise<void>;
}

export interface HttpOptions {
  host: string;
  /** 0 takes any free port. */
  port: number;
  /** A name besides its own under which the port is reached, as through a proxy. */
  publicUrl?: string;
  token: string;
  /** The first that matches answers. */
  routes: Route[];
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  onError(error: unknown): void;
}

export interface HttpServer {
  port: number;
  /** The host and port at which this machine reaches it. */
  authority: string;
  close(): void;
}

export function sendJson(
  response: ServerResponse,
  status: number,
  body: unknown,
  headers: Record<string, string> = {},
): void {
  response.writeHead(status, { "content-type": "application/json", "x-content-type-options": "nosniff", ...headers });
  response.end(JSON.stringify(body));
}

async function dispatch(
  { routes, token }: HttpOptions,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const [path = ""] = (request.url ?? "").split("?");
  const here = routes.filter(
    (route) => route.path.test(path) && (request.headers.accept ?? "").includes(route.accepts ?? ""),
  );
  const route = here.find(({ method }) => method === (request.method === "HEAD" ? "GET" : request.method));
  if (route?.needsToken) {
    response.setHeader("cache-control", "no-store");
    if (!bearsToken(request.headers.authorization, token)) {
      const error = `Send "Authorization: Bearer TOKEN", with the text of the file "token" in the agent's home.`;
      return sendJson(response, 401, { error }, { "www-authenticate": "Bearer" });
    }
  }
  if (route) return route.handle(request, response, route.path.exec(path)?.slice(1) ?? []);
  if (!here.length) return sendJson(response, 404, { error: "Nothing is here." });
  const allow = [...new Set(here.map(({ method }) => method))].join(", ");
  sendJson(response, 405, { error: `Use ${allow}.` }, { allow });
}

function listenError(error: unknown, { host, port }: HttpOptions): DidactylError {
  const code = error instanceof Error && "code" in error ? error.code : undefined;
  const fix = 'Set "http": { "port": … } in the config to another one, or to 0 for any free port.';
  if (code === "EADDRINUSE") return new DidactylError("port_in_use", `Port ${port} on ${host} is in use. ${fix}`);
  if (code === "EACCES") return new DidactylError("port_denied", `This user may not open port ${port}. ${fix}`);
  return new DidactylError(
    "bad_host",
    `Cannot listen on ${host} (${messageOf(error)}). Set http.host to an address of this machine.`,
  );
}

function answerFailure(error: unknown, response: ServerResponse, { onError }: HttpOptions): void {
  const tooLarge = error instanceof DidactylError && error.code === BODY_TOO_LARGE;
  if (!tooLarge) onError(error);
  if (response.headersSent) response.destroy();
  else if (tooLarge) sendJson(response, 413, { error: error.message }, { connection: "close" });
  else sendJson(response, 500, { error: "That failed. The daemon's log says why." });
}

function refuseUpgrade(socket: Duplex, error: string): void {
  socket.on("error", () => socket.destroy());
  const head = "HTTP/1.1 403 Forbidden\r\nconnection: close\r\ncontent-type: application/json";
  socket.end(`${head}\r\n\r\n${JSON.stringify({ error })}`, () => socket.destroy());
}

export async function serveHttp(options: HttpOptions): Promise<HttpServer> {
  const server = createServer();
  try {
    await once(server.listen(options.port, options.host), "listening");
  } catch (error) {
    throw listenError(error, options);
  }
  server.on("error", options.onError);
  const { address, port } = server.address() as AddressInfo;
  const host = address === "0.0.0.0" ? "127.0.0.1" : address === "::" ? "::1" : address;
  const authorityOf = (name: string): string => `${name.includes(":") ? `[${name}]` : name}:${port}`;
  const own = ["127.0.0.1", "localhost", "::1", options.host, host].map((name) => `http://${authorityOf(name)}`);
  const whyRefused = ownNamesOnly(options.publicUrl ? [...own, options.publicUrl] : own);
  server.on("request", (request, response) => {
    const error = whyRefused(request);
    if (error) sendJson(response, 403, { error });
    else dispatch(options, request, response).catch((failure) => answerFailure(failure, response, options));
  });
  server.on("upgrade", (request, socket, head) => {
    const error = whyRefused(request);
    if (error) refuseUpgrade(socket, error);
    else options.upgrade(request, socket, head);
  });
  return {
    port,
    authority: authorityOf(host),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
