export { abortable, onAbort } from "./abort.ts";
export { holdsWhole, isPrivateHost, parseHttpUrl } from "./address.ts";
export { backoff, type Clock, DAY, elapsed, HOUR, MINUTE, pause, seconds, systemClock, within } from "./clock.ts";
export { watchClockJumps } from "./clock-jumps.ts";
export type { ErrorCode, Warn, WarningCode } from "./codes.ts";
export { decodeText, encodingOf, readTextWithin, type TextEncoding } from "./decoding.ts";
export { codeOf, DidactylError, messageOf } from "./error.ts";
export { type Fields, isFields, parseJson, pickFields, textsIn } from "./json.ts";
export { createListeners, type Listeners } from "./listeners.ts";
export { union } from "./lists.ts";
export { plural } from "./plural.ts";
export { type KeyedQueue, keyedQueue } from "./queue.ts";
export { type RowSchema, readKey, readRows } from "./rows.ts";
export {
  MAX_FRAME_CHARACTERS,
  openSocket,
  type Socket,
  type SocketHandlers,
  type WebSocketClass,
  type WebSocketLike,
} from "./socket.ts";
export * from "./storage.ts";
export { byteLength, oneLine, startOf } from "./text.ts";
export { type TimerSlot, timerSlot } from "./timer.ts";
export { matchesWildcard } from "./wildcard.ts";
