// Loaded now, or a fake clock would run on while an edit waits for it.
import "./store/merge.ts";

export { type FakeClock, fakeClock } from "./testing/clock.ts";
export { type CheckOptions, checkTransport, type TransportRule } from "./testing/contract/check.ts";
export type { MakeTransport } from "./testing/contract/stage.ts";
export { type ReceivedMessage, type TestPerson, testPerson } from "./testing/person.ts";
export type { MemoryRelay } from "./testing/relay.ts";
export { type MemoryRelays, memoryRelays } from "./testing/relays.ts";
export type { RelayFaults } from "./testing/session.ts";
