export { onAbort } from "./abort.ts";
export { isPrivateHost, parseRelayUrl, relayUrls } from "./address.ts";
export { type ChatMessage, type DmClient, type DmClientOptions, dmClient } from "./client.ts";
export {
  backoff,
  type Clock,
  DAY,
  HOUR,
  MAX_CLOCK_SKEW,
  MINUTE,
  pause,
  seconds,
  systemClock,
  within,
} from "./clock.ts";
export { type RelayLists, relayListsIn } from "./directory.ts";
export { answeredOnRelays } from "./dm/answered.ts";
export { type Composed, composeMessage, type Draft } from "./dm/compose.ts";
export { cipherOf, type Protocol } from "./dm/envelope.ts";
export { type DirectMessage, type Inbox, openInbox, WRAP_LOOK_BACK } from "./dm/inbox.ts";
export { partJoiner } from "./dm/parts.ts";
export { byteLength, identifierOf, newestFirst, parseJson, tagValue, tagValues } from "./events.ts";
export type { Host } from "./host.ts";
export { describeFailures, type Network, openNetwork } from "./network.ts";
export type { Parcel } from "./outbox.ts";
export { keyedQueue } from "./queue.ts";
export { type RelayPoolOptions, relayPool } from "./relay/pool.ts";
export type { WebSocketClass, WebSocketLike } from "./relay/socket.ts";
export { readKey, readRows } from "./runtime.ts";
export { type Changes, type ListOptions, type LocalStorage, memoryStorage, storageCorner } from "./storage.ts";
export { type OwnRelays, openOwnRelays } from "./store/own-relays.ts";
export { type JsonRecord, MAX_RECORD_BYTES, openRecords, RECORD, type Records } from "./store/records.ts";
export { type Body, type OpenStore, openStore, type Store, type Written } from "./store/store.ts";
export type * from "./transport.ts";
export { isSignerAway, type Warn } from "./warning.ts";
