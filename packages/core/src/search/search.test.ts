import fc from "fast-check";
import { expect, test } from "vitest";
import { createSearch, excerpt } from "../search.ts";

const itemsOf = (texts) => texts.map((text, at) => ({ id: String(at), text }));
const textsOf = (matches) => matches.map(({ item }) => item.text);

const SAMPLES = [
  ["猫", "我养了一只小猫叫团团"],
  ["乌龙茶", "我最喜欢喝乌龙茶"],
  ["小狗", "狗在院子里"],
  ["コーヒー", "毎朝アイスコーヒーを飲む"],
  ["비밀번호", "와이파이비밀번호는 냉장고에 있다"],
  ["열쇠는", "열쇠가 서랍에"],
  ["แมว", "ฉันมีแมวสองตัว"],
  ["طبيب", "موعد الطَّبِيب يوم الثلاثاء"],
  ["المفتاح", "مفتاح في درج"],
  ["בית", "המפתח בבית"],
  ["चाय", "मुझे चायपत्ती चाहिए"],
  ["Termin", "Zahnarzttermin am Montag"],
  ["Meister", "Der Hausmeister kommt"],
  ["tee", "Kräutertee kaufen"],
  ["strasse", "Bahnhofstraße 4"],
  ["backups", "One backup a night"],
  ["run", "She was running late"],
  ["allergies", "An allergy to nuts"],
  ["brthday", "The birthday is in May"],
  ["iphone", "我的iPhone坏了"],
  ["🦖", "Likes 🦖s"],
  ["who", "The Who"],
];
const items = itemsOf(SAMPLES.map(([, text]) => text));

test.each(SAMPLES)("%s finds %s first", async (query, text) => {
  expect(textsOf(await createSearch().find(items, query))[0]).toBe(text);
});

test.each([
  ["key", "keys"],
  ["pay", "paying"],
  ["buy", "buys"],
  ["try", "tried"],
  ["fly", "flies"],
  ["use", "using"],
  ["eye", "eyes"],
  ["tie", "ties"],
  ["ski", "skis"],
  ["go", "going"],
])("the short word %s and its form %s find each other", async (word, form) => {
  for (const [query, text] of [
    [word, form],
    [form, word],
  ])
    expect(textsOf(await createSearch().related(itemsOf([text, "us", "sky"]), query))).toEqual([text]);
});

test("a whole word ranks above a part of one, and fillers find nothing beside a keyword", async () => {
  const found = await createSearch().find(itemsOf(["Zahnarzttermin", "Termin", "the cat"]), "the Termin");
  expect(textsOf(found)).toEqual(["Termin", "Zahnarzttermin"]);
});

test("only what a message is plainly about is related to it", async () => {
  const search = createSearch();
  const shelves = Array.from({ length: 30 }, (_, at) => `Shelf ${at} holds old boxes`);
  const all = itemsOf([...shelves, "The dentist is on Mill Lane", "我对花生过敏", "Start of the party"]);
  const related = async (message) => textsOf(await search.related(all, message));
  expect(await related("Please book me in with my dentist for next week")).toEqual(["The dentist is on Mill Lane"]);
  expect(await related("我可以吃花生吗")).toEqual(["我对花生过敏"]);
  expect(await related("What is on the shelf?")).toHaveLength(30);
  for (const message of ["Hello, how are you?", "Tell an old joke", "art", "milk", "你是我的", ""])
    expect(await related(message)).toEqual([]);
});

test("among thousands of items, a rare word leads and two common ones still narrow the search", async () => {
  const search = createSearch();
  const common = Array.from({ length: 4000 }, (_, at) => `box ${at % 2 ? "red" : "blue"}`);
  const all = itemsOf([...common, "box passport"]);
  expect(textsOf(await search.find(all, "red blue box passport"))[0]).toBe("box passport");
  expect(textsOf(await search.find(all, "red box"))[0]).toBe("box red");
});

const text = fc.string({
  unit: fc.constantFrom("cat", "cats", "scatter", " ", "猫", "小", "😀", "é", "\n", "__proto__"),
});

test("an index that was kept up finds what a new one finds", async () => {
  const property = fc.asyncProperty(fc.array(text), fc.array(text), text, async (before, after, query) => {
    const kept = createSearch();
    await kept.find(itemsOf(before), query);
    const found = async (search) => textsOf(await search.find(itemsOf(after), query)).sort();
    expect(await found(kept)).toEqual(await found(createSearch()));
  });
  await fc.assert(property, { seed: 15, numRuns: 150 });
});

test("an excerpt is a whole piece of its text, and shows the match wherever that is", () => {
  const property = fc.property(text, text, (before, after) => {
    const whole = `${before.repeat(9)} The KEYS ${after.repeat(9)}`;
    const shown = excerpt(whole, "key", 60).replace(/^…|…$/g, "");
    expect([shown.includes("KEYS"), whole.includes(shown), shown.isWellFormed()]).toEqual([true, true, true]);
    expect(shown.length).toBeLessThanOrEqual(60);
  });
  fc.assert(property, { seed: 15 });
});
