import { testPerson } from "@didactyl/nostr/testing";
import { nsecEncode } from "nostr-tools/nip19";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { expect, it, vi } from "vitest";
import { serveRelay } from "../../browser/test/servers.ts";
import { audienceOf } from "../src/config/audience.ts";
import { parseConfig } from "../src/config/load.ts";
import { makeHome } from "./home.ts";
import { serveModel } from "./model.ts";

const parse = (config: object) => parseConfig(JSON.stringify(config), "config.json");

it("answers the audience that its file names, but not a key that it blocks", async () => {
  const relay = await serveRelay();
  const [visitor, blocked] = [testPerson(relay), testPerson(relay)];
  const { llm, requests } = await serveModel(() => ({ content: "Welcome." }));
  const secret = generateSecretKey();
  const audience = { admit: "anyone", block: [blocked.pubkey], tools: ["nostr_query"], system: "You sell tea." };
  const home = makeHome({ llm, relays: [relay.url], audience, security: { stranger_reply: "Closed." } });
  await home.start({ DIDACTYL_NSEC: nsecEncode(secret) });
  for (const person of [blocked, visitor]) await person.send(getPublicKey(secret), "Hello");
  const answers = () => [blocked, visitor].flatMap(({ inbox }) => inbox.map(({ text }) => text));
  await vi.waitFor(() => expect(answers()).toEqual(["Closed.", "Welcome."]), 20_000);
  expect(requests).toMatchObject([{ tools: [{ function: { name: "nostr_query" } }] }]);
  expect(requests[0].messages[0].content).toContain("You sell tea.");
}, 60_000);

it("has no audience unless the file admits someone", () => {
  const sections = [undefined, {}, { admit: [] }, { admit: "" }, { tools: ["nostr_query"] }];
  const parsed = sections.map((audience) => parse({ audience }));
  expect(parsed.map(({ config }) => audienceOf(config.audience))).toEqual(sections.map(() => undefined));
  expect(parsed.map(({ warnings }) => warnings.length)).toEqual([0, 1, 1, 1, 1]);
  expect(() => parse({ audience: { admit: "everyone" } })).toThrow(/audience.admit.*"anyone"/);
});

it("reads a list of keys and the rates, and names a misspelt one", () => {
  const [member, other] = ["a", "b"].map(() => getPublicKey(generateSecretKey()));
  const { config, warnings } = parse({
    audience: { admit: [member], rates: { total: { per_hour: "20" } } },
    triggers: { sender: { per_minute: 30, per_dy: 1 } },
  });
  const audience = audienceOf(config.audience);
  expect([audience.admit(member), audience.admit(other)]).toEqual([true, false]);
  expect([audience.rates, config.triggers]).toEqual([{ total: { perHour: 20 } }, { sender: { perMinute: 30 } }]);
  expect(warnings).toEqual([expect.stringContaining("triggers.sender.per_day")]);
});
