import { seconds } from "@didactyl/nostr";
import { deliverEvents, formatBackup, parseBackup, planImport, surveyRelays } from "@didactyl/nostr/backup";
import { expect, test } from "vitest";
import { storeWorld } from "../../test/store.ts";

const ids = (events) => events.map(({ id }) => id).sort();

test("a file gives the same events however it was saved, and each bad line is named", async () => {
  const { plant, person, curve } = storeWorld();
  const events = [await plant([], { kind: 1, content: "é\u2028x" }, 2), await plant([], { kind: 0 }, 1)];
  const text = formatBackup(events);
  const parse = (saved) => parseBackup(saved, events[0].pubkey, curve);
  const forms = [`\ufeff${text.replaceAll("\n", " \r\n\r\n")}`, text.replaceAll("\n", "\r"), text.trim()];
  for (const saved of [...forms, `# Mine\n${text}`, JSON.stringify(events, null, 2)])
    expect(parse(saved)).toEqual({ events, bad: [] });

  const others = [{ ...events[0], content: "edited" }, { kind: 1 }, await person.publish({ kind: 1 })];
  const { events: good, bad } = parse(`${text}\n${others.map((each) => JSON.stringify(each)).join("\n")}\n{"id":`);
  expect(good).toEqual(events);
  expect(bad.map(({ line, problem }) => `${line} ${problem}`).join("\n")).toMatch(
    /^4 was changed.*\n5 is not a Nostr event\n6 is signed by another key.*\n7 is not JSON/,
  );
});

test("an import brings back nothing that was replaced, merged over, deleted or has expired", async () => {
  const { plant, plantRecord, clock } = storeWorld();
  const [note, regretted] = [await plant([], { kind: 1 }), await plant([], { kind: 1, content: "oops" })];
  const skill = await plant([], { kind: 31123, tags: [["d", "s"]] });
  const expired = await plant([], { kind: 1, tags: [["expiration", "1000"]] });
  const [old, current] = [await plantRecord([], "a", "old"), await plantRecord([], "a", "new", 50)];
  const tied = [await plantRecord([], "b", "1"), await plantRecord([], "b", "2")].sort((a, b) =>
    a.id < b.id ? -1 : 1,
  );
  const tags = [
    ["e", regretted.id],
    ["a", `31123:${skill.pubkey}:s`],
  ];
  const known = [current, tied[1], await plant([], { kind: 5, tags }, 10)];
  const plan = planImport([note, note, regretted, skill, expired, old, tied[0]], known, seconds(clock));
  expect([ids(plan.events), plan.outdated]).toEqual([ids([note, current, tied[1]]), 5]);
});

test("a survey follows the lists, pages past caps and names the silent relay", async () => {
  const { relays, plant, plantList, done, pool } = storeWorld([{}, { cap: 7 }, { silent: true }]);
  const events = [await plantList([relays[0]], relays)];
  for (let age = 0; age < 30; age++) events.push(await plant([relays[1]], { kind: 1 }, age));
  const transport = pool();
  transport.setRelays([relays[0].url]);
  const survey = await done(surveyRelays(transport, events[0].pubkey));
  expect(ids(survey.events)).toEqual(ids(events));
  expect(survey.failed.map(({ relay }) => relay)).toEqual([relays[2].url]);
});

test("delivery gets through a write limit with no ban, state first, and stops at once where it is banned", async () => {
  const limited = { writeLimit: { perMinute: 6, banAfter: 5 } };
  const { relays, plant, plantRecord, done, pool, clock } = storeWorld([limited, { refuse: "banned: go away" }]);
  const notes = await Promise.all(Array.from({ length: 40 }, (_, age) => plant([], { kind: 1 }, age)));
  const events = [...notes, await plantRecord([], "memory", "Miso")];
  const [kinds, notices, transport] = [[], [], pool()];
  relays[0].onEvent(({ kind }) => kinds.push(kind));
  const options = { clock, onLimited: (left) => notices.push(left) };
  const deliveries = Promise.all(relays.map(({ url }) => deliverEvents(transport, url, events, options)));
  await clock.advance(10 * 60_000);
  expect(await done(deliveries)).toMatchObject([{ taken: 41 }, { taken: 0, reason: "banned: go away" }]);
  expect([kinds[0], notices]).toEqual([30078, [35]]);
});

test("delivery waits out a rate limit, and gives up on a relay that is full or down", async () => {
  const faults = [{ refuse: "rate-limited: slow down" }, { refuse: "blocked: full" }, { down: true }];
  const { relays, plant, done, pool, clock } = storeWorld(faults);
  const events = await Promise.all(Array.from({ length: 25 }, (_, age) => plant([], { kind: 1 }, age)));
  clock.after(1500, () => Object.assign(relays[0].faults, { refuse: undefined }));
  const transport = pool();
  const results = await done(Promise.all(relays.map(({ url }) => deliverEvents(transport, url, events, { clock }))));
  expect(results).toMatchObject([
    { taken: 25, reason: undefined },
    { taken: 0, reason: "blocked: full" },
    { taken: 0, reason: expect.any(String) },
  ]);
  expect(ids(relays[0].find())).toEqual(ids(events));
});
