import { memoryStorage } from "@didactyl/nostr";
import fc from "fast-check";
import { expect, it } from "vitest";
import { bareWorld } from "./bare.ts";

const key = fc.string({ unit: fc.constantFrom("a", "b", "/", "~"), maxLength: 3 });
const call = fc.oneof(
  fc.tuple(fc.constant("get"), key),
  fc.tuple(fc.constant("list"), key, fc.record({ after: key, limit: fc.nat(3) }, { requiredKeys: [] })),
  fc.tuple(
    fc.constant("write"),
    fc.dictionary(key.filter(Boolean), fc.option(fc.string({ unit: "binary" }), { nil: undefined }), {
      noNullPrototype: true,
    }),
  ),
);

async function blankPage() {
  const { site, openTab } = await bareWorld();
  return { page: await openTab(site.url), openAnother: () => openTab(site.url) };
}

it.each([false, true])(
  "answers calls made all at once as the storage in memory does (encrypted: %s)",
  async (encrypted) => {
    const { page } = await blankPage();
    const calls = fc.sample(call, { seed: 7, numRuns: 200 });
    const model = memoryStorage();
    const answers = await page.evaluate(
      async ([given, isEncrypted]) => {
        const plain = indexedDbStorage("test");
        const storage = isEncrypted ? encryptedStorage(plain, await aesKey(1)) : plain;
        return Promise.all(given.map(([method, ...input]) => storage[method](...input)));
      },
      [calls, encrypted],
    );
    expect(answers).toEqual(await Promise.all(calls.map(([method, ...input]) => model[method](...input))));
  },
);

it("writes all or nothing, refuses newer or altered data, and stays wiped", async () => {
  const { page, openAnother } = await blankPage();
  const seen = await page.evaluate(async () => {
    const failure = (work) => work.then(String, ({ message }) => message);
    window.plain = indexedDbStorage("test");
    await failure(plain.write({ a: "1", b: () => {} }));
    const half = await plain.list("");
    const secret = encryptedStorage(plain, await aesKey(1));
    await secret.write({ "people/alice": "one", "people/bob": "two" });
    const stored = await plain.list("");
    await plain.write({ [stored[0][0]]: stored[1][1] });
    await new Promise((onsuccess) => Object.assign(indexedDB.open("newer", 2), { onsuccess }));
    return {
      half,
      stored,
      otherKey: await encryptedStorage(plain, await aesKey(2)).list(""),
      swapped: await failure(secret.list("people/")),
      newer: await failure(indexedDbStorage("newer").get("a")),
    };
  });
  expect(seen).toMatchObject({ half: [], otherKey: [], swapped: expect.stringContaining("damaged") });
  expect(seen.newer).toContain("newer Didactyl");
  expect(JSON.stringify(seen.stored)).not.toMatch(/people|alice/);

  await (await openAnother()).evaluate(() => indexedDbStorage("test").wipe());
  await expect(page.evaluate(() => plain.write({ a: "1" }))).rejects.toThrow(/wiped/);
  expect(await page.evaluate(() => indexedDB.databases())).toEqual([{ name: "newer", version: 2 }]);
});
