export type { WebSocketClass, WebSocketLike } from "@didactyl/util";
export { parseRelayUrl, relayUrls } from "./address.ts";
export type * from "./as-admin.ts";
export {
  type ChatMessage,
  createDmClient,
  type DmClient,
  type DmClientOptions,
  type PreparedMessage,
  preparedMessageSchema,
} from "./client.ts";
export * from "./deprecated.ts";
export { type Directory, type RelayLists, relayListsIn } from "./directory.ts";
export { type AnswerSearch, answeredOnRelays } from "./dm/answered.ts";
export { type Composed, composeMessage, type Draft } from "./dm/compose.ts";
export { cipherOf, type Protocol } from "./dm/envelope.ts";
export {
  createInbox,
  type DirectMessage,
  type Inbox,
  type InboxOptions,
  type OpenedWrap,
  WRAP_LOOK_BACK,
} from "./dm/inbox.ts";
export { createPartJoiner } from "./dm/parts.ts";
export { type TrafficOptions, watchDmTraffic } from "./dm/traffic.ts";
export { identifierOf, MAX_CLOCK_SKEW, newestFirst, tagValue, tagValues } from "./events.ts";
export type { Host } from "./host.ts";
export { describeFailures, type Network, type NetworkOptions, openNetwork } from "./network.ts";
export type { Outbox, Parcel } from "./outbox.ts";
export { type RelayPoolOptions, relayPool } from "./relay/pool.ts";
export { type Meaning, meaningOf } from "./relay/reasons.ts";
export type { Route } from "./routes.ts";
export type { Runtime } from "./runtime.ts";
export { isSignerAway } from "./signer-errors.ts";
export { withoutLineage } from "./store/lineage.ts";
export { type Address, addressKey } from "./store/mirror.ts";
export { type OwnRelays, openOwnRelays } from "./store/own-relays.ts";
export {
  createRecords,
  type JsonRecord,
  MAX_RECORD_BYTES,
  RECORD,
  type RecordChange,
  type Records,
} from "./store/records.ts";
export { type Removals, removalsOf } from "./store/removals.ts";
export { type Body, type EditOptions, type OpenStore, openStore, type Store, type Written } from "./store/store.ts";
export type * from "./transport.ts";
