import { call } from "@didactyl/core/testing";
import { httpFetchTool } from "@didactyl/tools-local";
import { describe, expect, test } from "vitest";
import "../../tools-local/src/page-text.ts";
import { after, spy, typed, type World, world } from "./world.ts";

const lines = (count: number, word = "Line") =>
  Array.from({ length: count }, (_, n) => `${word} ${n} is about the <context> "harbour" 🐦.\n`).join("");
const idIn = (text: string) => /result_read with id (\w+)/.exec(text)?.[1];
const offersReader = (w: World) => w.model.requests.at(-1)?.tools.some(({ name }) => name === "result_read");

/** The requests that do not begin with all the messages of the one before. */
const breaks = ({ model: { requests } }: World) =>
  requests.filter(({ messages }, at) =>
    requests[at - 1]?.messages.some((each, index) => each.content !== messages[index]?.content),
  ).length;

describe("a run that goes on", () => {
  test.each([
    ["one call", 4, () => call("look", { a: 1 })],
    ["two calls in turn", 5, (n) => call("look", { a: n % 2 })],
    [
      "one call, spelt two ways",
      4,
      (n) => call("look", n % 2 ? '{"a":1,"b":{"c":2,"d":3}}' : '{"b": {"d":3,"c":2}, "a":1}'),
    ],
    ["a tool that does not exist", 4, () => call("nothing")],
  ])("with %s is warned and then stopped", async (_, requests, move) => {
    const w = world(({ results }) => move(results.length));
    await w.start({ tools: [spy("look", { run: () => lines(100) })] });
    expect(await w.ask("Go")).toMatchObject({ status: "limit", text: expect.stringMatching(/limit.*same result/) });
    expect([w.model.requests.length, breaks(w)]).toEqual([requests, 0]);
    expect(w.results().at(-1).runtime_warning).toContain("same result");
  });

  test("is left alone while it polls something that changes, or reads things again", async () => {
    const again = [1, 2, 3, 4, 1, 2, 3, 4].map((file) => call("wait", { file }));
    const w = world([...Array.from({ length: 8 }, () => [call("poll"), call("wait")]).flat(), ...again]);
    const poll = spy("poll", { run: () => poll.calls.length % 2 });
    await w.start({ tools: [poll, spy("wait")] });
    expect((await w.ask("Go")).text).toBe("done");
  });

  /** Does the first of `count` items that the request does not show as done. */
  const working =
    (count: number, padding = "") =>
    ({ request }) => {
      const shown = JSON.stringify(request.messages);
      const next = Array.from({ length: count }, (_, n) => `item-${n}.`).find((item) => !shown.includes(item));
      return next ? call("file", { item: next, padding }) : "All filed.";
    };

  test("has forty turns, is warned near their end, and goes on after it", async () => {
    const w = world(working(45));
    const file = spy("file", { effect: "store" });
    await w.start({ tools: [file] });
    expect((await w.ask("File them")).text).toMatch(/limit of 40 turns.*file \(40 times\).*item-39.*"continue"/s);
    expect(w.results().flatMap((each) => each.runtime_warning?.match(/\d/)[0] ?? [])).toEqual(["3", "2", "1"]);
    expect(breaks(w)).toBe(0);
    expect([(await w.ask("continue")).text, file.calls.length]).toEqual(["All filed.", 45]);
  });

  test("redoes nothing if its calls are too long to keep, and has its skill again", async () => {
    const w = world(working(6, "word ".repeat(2000)));
    const file = spy("file", { effect: "store" });
    const skills = [{ d: "filing", content: "BY DATE", trigger: "dm", filter: '{"prefix":"file:"}' }];
    await w.start({ tools: [file], limits: { maxTurns: 4, threadTokens: 4000 } });
    await w.settle(w.agent.call("skill_create", skills[0]));
    await w.ask("file: all");
    expect([(await w.ask("Continue.")).text, file.calls.length]).toEqual(["All filed.", 6]);
    expect(w.shown()).toContain("BY DATE");
  });

  test("has its request's skill and template again, also if it was corrected", async () => {
    const w = world();
    w.model.script = (turn) => after(w, 2000, working(3)(turn));
    const content = "system:\nBY DATE\n\nuser:\nUnder the letter of: {{message}}";
    const skills = [{ d: "filing", content, trigger: "dm", filter: '{"prefix":"file:"}' }];
    await w.start({ tools: [spy("file", { effect: "store" })], skills, limits: { maxTurns: 1 } });
    for (const text of ["file: all", "the new ones too"]) await w.say(text);
    await w.clock.advance(3000);
    await w.ask("continue");
    const { messages } = w.model.requests.at(-1);
    expect(messages[0].content).toContain("BY DATE");
    expect(typed(messages.at(-1))).toBe("Under the letter of: file: all\n\ncontinue");
  });

  test.each(["continue", "weiter"])("after foreign text is not begun anew on the clean view by %j", async (word) => {
    const w = world(working(6));
    const file = spy("file", { effect: "store", reads: ["foreign"] });
    await w.start({ tools: [file], limits: { maxTurns: 4 } });
    await w.ask("File them");
    expect(await w.ask(word)).toMatchObject({ text: "All filed.", labels: ["foreign"] });
    expect(file.calls).toHaveLength(6);
  });
});

describe("a long result", () => {
  test.each([
    [
      "text",
      { exit_code: 0, output: lines(400) },
      (parts) => ({ ...parts[0], output: parts.map((p) => p.output).join("") }),
    ],
    ["data", { rows: lines(400).split("\n") }, (parts) => JSON.parse(parts.map(({ json }) => json).join(""))],
  ])("of %s comes in parts, from one call", async (_, value, join) => {
    const w = world(({ results }) => {
      const { next_offset: offset } = JSON.parse(results.at(-1) ?? "{}");
      return offset ? call("result_read", { id: idIn(results[0]), offset }) : results.length ? "Read." : call("dump");
    });
    const dump = spy("dump", { run: () => value });
    await w.start({ tools: [dump], limits: { maxOutputBytes: 6000 } });
    expect((await w.ask("Go")).text).toBe("Read.");
    const parts = w.model.requests.at(-1).messages.filter(({ role }) => role === "tool");
    for (const { content } of parts)
      expect([Buffer.byteLength(content) <= 6000, content.includes("<context")]).toEqual([true, false]);
    expect(join(w.results())).toMatchObject(value);
    expect([dump.calls.length, parts.length > 3]).toEqual([1, true]);
  });

  test("shrinks within a run at one moment, and requests otherwise only grow", async () => {
    const w = world([call("page"), ...Array.from({ length: 12 }, (_, n) => call("note", { n }))]);
    await w.start({ tools: [spy("page", { run: () => lines(1000) }), spy("note")] });
    await w.ask("Go");
    const isWhole = w.model.requests.map(({ messages }) => Number(JSON.stringify(messages).includes("Line 999")));
    expect([isWhole.join(""), breaks(w), offersReader(w)]).toEqual(["01111100000000", 1, true]);
  });

  test("stays whole if it is instructions", async () => {
    const w = world([call("guide"), ...Array.from({ length: 7 }, (_, n) => call("note", { n }))]);
    await w.start({ tools: [spy("guide", { staysWhole: true, run: () => lines(500) }), spy("note")] });
    await w.ask("Go");
    expect([w.shown().includes("Line 499"), breaks(w)]).toEqual([true, 0]);
  });

  async function afterAPage(answer = "Read.") {
    const w = world([call("page"), answer]);
    const post = spy("post", { effect: "send" });
    const page = spy("page", { reads: ["foreign"], run: () => `${lines(1000)} https://birds.test/last` });
    const tools = [page, post, httpFetchTool(async () => new Response("Fetched"))];
    await w.start({ tools });
    await w.ask("Read it");
    w.model.script = [];
    await w.ask("Hello");
    return { w, post, tools, id: idIn(w.shown()) };
  }

  test("is a stub in later exchanges, and reopens with its labels, also after a restart", async () => {
    const { w, post, tools, id } = await afterAPage();
    expect(w.shown().length).toBeLessThan(4000);
    await w.stop();
    await w.start({ tools });
    w.model.script = [call("result_read", { id }), call("post")];
    expect([(await w.ask("Post its end")).status, post.calls]).toEqual(["asking", []]);
    expect(w.results().at(-1)).toMatchObject({
      untrusted: expect.any(String),
      result: expect.stringContaining("Line 999"),
    });
  });

  test("cannot be reopened from the clean view or another thread, and is deleted by /new", async () => {
    const { w, post, id } = await afterAPage();
    w.model.script = [call("post"), call("result_read", { id })];
    expect(await w.ask("Post a joke")).toMatchObject({ text: "done", labels: [] });
    expect([post.calls.length, w.shown().includes("harbour"), offersReader(w)]).toEqual([1, false, false]);
    w.model.script = [call("result_read", { id })];
    await w.settle(w.agent.ask("Open it", { thread: "other" }));
    expect(w.results()).toMatchObject([{ success: false }]);
    expect(await w.storage.list("result/")).toHaveLength(1);
    await w.ask("/new");
    await w.clock.advance(100);
    expect(await w.storage.list("result/")).toEqual([]);
  });

  test("still gives an address that the answer named", async () => {
    const { w } = await afterAPage("It ends with a link (https://birds.test/last).");
    w.model.script = [call("local_http_fetch", { url: "https://birds.test/last" })];
    expect((await w.ask("Open that")).text).toBe("done");
    expect([w.model.requests.length, w.results().at(-1).text]).toEqual([5, "Fetched"]);
  });

  test("from an address of the model's own is read to its end with no question", async () => {
    const w = world(({ results }) => {
      const { next_offset: offset } = JSON.parse(results.at(-1) ?? "{}");
      return results.length && !offset ? "Read." : call("local_http_fetch", { url: "birds.test/report", offset });
    });
    await w.start({ tools: [httpFetchTool(async () => new Response(lines(8000)))] });
    expect((await w.ask("Read the report")).text).toBe("Read.");
    expect(w.results().at(-1).text).toContain("Line 7999");
    expect(w.shown().length).toBeLessThan(250_000);
  });
});
