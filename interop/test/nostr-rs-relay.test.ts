import { describe } from "vitest";
import { startNostrRsRelay } from "../peers/nostr-rs-relay.ts";
import { testRelay } from "./relay.ts";

describe("open", () => testRelay(startNostrRsRelay));
describe("with DMs behind a sign-in", () => testRelay(() => startNostrRsRelay({ protectsDms: true })));
