// The first release had these here.
export {
  /** @deprecated Import it from `@didactyl/util`. */
  backoff,
  /** @deprecated Import it from `@didactyl/util`. */
  byteLength,
  /** @deprecated Import it from `@didactyl/util`. */
  type Changes,
  /** @deprecated Import it from `@didactyl/util`. */
  type Clock,
  /** @deprecated Import it from `@didactyl/util`. */
  DAY,
  /** @deprecated Import it from `@didactyl/util`. */
  HOUR,
  /** @deprecated Import it from `@didactyl/util`. */
  isPrivateHost,
  /** @deprecated Import it from `@didactyl/util`. */
  keyedQueue,
  /** @deprecated Import it from `@didactyl/util`. */
  type ListOptions,
  /** @deprecated Import it from `@didactyl/util`. */
  type LocalStorage,
  /** @deprecated Import it from `@didactyl/util`. */
  MINUTE,
  /** @deprecated Import it from `@didactyl/util`. */
  memoryStorage,
  /** @deprecated Import it from `@didactyl/util`. */
  onAbort,
  /** @deprecated Import it from `@didactyl/util`. */
  parseJson,
  /** @deprecated Import it from `@didactyl/util`. */
  pause,
  /** @deprecated Import it from `@didactyl/util`. */
  readKey,
  /** @deprecated Import it from `@didactyl/util`. */
  readRows,
  /** @deprecated Import it from `@didactyl/util`. */
  seconds,
  /** @deprecated Use `prefixedStorage` from `@didactyl/util`. */
  storageCorner,
  /** @deprecated Import it from `@didactyl/util`. */
  systemClock,
  /** @deprecated Import it from `@didactyl/util`. */
  type Warn,
  /** @deprecated Import it from `@didactyl/util`. */
  within,
} from "@didactyl/util";

// The first release had these names.
export {
  /** @deprecated Use `createDmClient`. */
  createDmClient as dmClient,
} from "./client.ts";
export {
  /** @deprecated Use `createInbox`. */
  createInbox as openInbox,
} from "./dm/inbox.ts";
export {
  /** @deprecated Use `createPartJoiner`. */
  createPartJoiner as partJoiner,
} from "./dm/parts.ts";
export {
  /** @deprecated Use `createRecords`. */
  createRecords as openRecords,
} from "./store/records.ts";
