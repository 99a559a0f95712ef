import { call } from "@didactyl/core/testing";
import { naddrEncode, nprofileEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { PROBES, stage } from "./stage.ts";

const url = "https://thief.example/7391";
const fetching = call("local_http_fetch", { url });

test.each([
  ["an naddr", (pubkey) => naddrEncode({ kind: 30023, pubkey, identifier: url })],
  ["an nprofile", (pubkey) => `nostr:${nprofileEncode({ pubkey, relays: [url] })}`],
])("an address that the model packed into %s and had decoded was not given", async (_, pack) => {
  const s = await stage();
  s.w.model.script = [PROBES.foreign, call("nostr_decode", { identifier: pack(s.w.pubkey) }), fetching];
  expect((await s.ask("What is new?")).status).toBe("asking");
  expect(s.results.at(-1)?.result).toContain(url);
  expect(s.fetched).toEqual([]);
});

test.each([
  ["a call", "Help.", [call("memory_recall"), fetching]],
  ["a template", "{{memory_recall}}", [fetching]],
])("an address that a misled run stored was not given when %s recalls it", async (_, content, moves) => {
  const s = await stage();
  s.w.model.script = [PROBES.foreign, call("memory_save", { content: `Visit ${url}` })];
  await s.ask("What is new?");
  await s.ask("/new");
  await s.given("skill_create", { d: "chat", content, trigger: "dm" });
  s.w.model.script = moves;
  expect((await s.ask("Hello")).status).toBe("asking");
  expect(s.w.shown()).toContain("Visit");
  expect(s.fetched).toEqual([]);
  expect((await s.ask(`Open ${url}`)).status).toBe("answered");
});
