export { parseVerdict } from "./approvals/parse-verdict.ts";
export { type Connection, type ConnectOptions, connectAgent, type RemoteAgent } from "./remote/connect.ts";
export { REMOTE_CONTROL } from "./remote/kind.ts";
export { type NostrPortOptions, nostrPort } from "./remote/nostr-port.ts";
export { channelPort, type MessageChannelLike, type Port, type PortListener, type PortTiming } from "./remote/port.ts";
export { type ServeOptions, serveAgent } from "./remote/serve.ts";
export {
  type AcceptOptions,
  acceptSocket,
  type SocketPortOptions,
  socketPort,
} from "./remote/socket-port.ts";
export { STORED_KEY } from "./remote/stored-keys.ts";
