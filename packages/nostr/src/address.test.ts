import { isPrivateHost, parseRelayUrl } from "@didactyl/nostr";
import { expect, test } from "vitest";

test.each([
  [" Relay.Example.com/ ", "wss://relay.example.com"],
  ["https://relay.example.com:443/inbox//", "wss://relay.example.com/inbox"],
  ["localhost:8484", "ws://localhost:8484"],
  ["wss://localhost:8484", "wss://localhost:8484"],
])("%j is the relay %s", (typed, url) => expect(parseRelayUrl(typed)).toBe(url));

test.each(["", "two words", "ftp://example.com", "wss://user@example.com", "wss://", "nsec1abc"])(
  "%j is not a relay",
  (typed) => expect(() => parseRelayUrl(typed)).toThrow("not a relay address"),
);

test("private hosts are told from public ones", () => {
  const hosts = ["127.0.0.1", "10.1.2.3", "[::1]", "[::ffff:7f00:1]", "localhost.", "nas.local", "example.com"];
  expect(hosts.filter((host) => !isPrivateHost(host))).toEqual(["example.com"]);
});
