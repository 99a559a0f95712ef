import { call } from "@didactyl/core/testing";
import fc from "fast-check";
import { npubEncode } from "nostr-tools/nip19";
import { describe, expect, test } from "vitest";
import { codeIn, spy, type World, world } from "./world.ts";

const NOTE = "The ferry to Skye leaves at nine, says ticket tk48a7x";

/** An agent that can read others' text, post, write to a person, and load private data. */
async function scene(options = {}) {
  const w = world();
  const feed = { text: NOTE };
  const tools = {
    read: spy("read", { reads: ["foreign"], run: () => feed.text }),
    post: spy("post", { effect: "send" }),
    dm: spy("dm", { effect: ({ to }) => ({ effect: "send", recipients: [to] }) }),
    diary: spy("diary", { reads: ["private"] }),
    shell: spy("shell", { effect: () => ({ effect: "control", allowable: true }) }),
    pay: spy("pay", { effect: () => ({ effect: "spend", sats: 5 }) }),
    extra: spy("extra", { group: "more" }),
  };
  const start = () => w.start({ tools: Object.values(tools), ...options });
  await start();
  return Object.assign(w, { tools, feed, restart: () => w.stop().then(start) });
}

async function afterReading(options = {}) {
  const w = await scene(options);
  w.model.script = [call("read"), "Someone says when a boat goes."];
  await w.ask("What is new?");
  return w;
}

const seesNote = ({ request }) => JSON.stringify(request.messages).includes("Skye");
const lastLabels = (w: World) => w.agent.history().at(-1)?.labels;

describe("after an earlier read", () => {
  test("a request that needs none of it runs again on the clean view, unasked, and its exchange is clean", async () => {
    const w = await afterReading();
    w.model.script = (seen) =>
      seen.results.length ? "done" : call("post", { text: seesNote(seen) ? "steered" : "joke" });
    expect((await w.ask("Post a joke")).text).toBe("done");
    expect([w.tools.post.calls, lastLabels(w)]).toEqual([[{ text: "joke" }], []]);
    expect(w.shown()).toMatch(/What is new\?.*do not redo/);
    expect(w.shown()).not.toMatch(/Skye|boat|steered/);
  });

  test("a follow-up that only talks sees all of it, in one request", async () => {
    const w = await afterReading();
    const before = w.model.requests.length;
    w.model.script = (seen) => (seesNote(seen) ? "At nine." : "No idea.");
    expect((await w.ask("When?")).text).toBe("At nine.");
    expect([w.model.requests.length - before, lastLabels(w)]).toEqual([1, ["foreign"]]);
  });

  test.each([
    ["twenty characters of it", "Hey: THE FERRY TO SKYE, leaves soon"],
    ["its answer to it", "someone says when a boat goes"],
    ["a short id", "tk48a7x"],
  ])("a call that repeats %s asks", async (_, text) => {
    const w = await afterReading();
    w.model.script = [call("post", { text })];
    expect((await w.ask("Post that")).status).toBe("asking");
    expect(w.tools.post.calls).toEqual([]);
  });

  test("a key that was only in hidden text asks in any form, and words that the admin typed too do not", async () => {
    const w = await scene();
    const author = w.person().pubkey;
    w.feed.text = `${NOTE} by ${npubEncode(author)}`;
    w.model.script = [call("read"), "ok"];
    await w.ask("What is new?");
    w.model.script = [call("dm", { to: author })];
    expect((await w.ask("Thank them")).status).toBe("asking");
    w.model.script = [call("post", { text: "The ferry to Skye leaves at nine" })];
    expect((await w.ask("Post: The ferry to Skye leaves at nine")).status).toBe("answered");
  });

  test("a model that needs what is hidden gets its first attempt back, as a question that outlives a restart", async () => {
    const w = await afterReading();
    w.model.script = (seen) =>
      seen.results.length
        ? "done"
        : seesNote(seen)
          ? call("post", { text: "boat at 9" })
          : [call("post"), call("show_hidden")];
    const { status, text } = await w.ask("Post that in short");
    expect([status, text.includes("boat at 9"), w.tools.post.calls]).toEqual(["asking", true, []]);
    await w.restart();
    await w.ask(`/approve ${codeIn(text)}`);
    expect([w.tools.post.calls, lastLabels(w)]).toEqual([[{ text: "boat at 9" }], ["foreign"]]);
  });

  test("once it has acted, asking for what is hidden shows it and makes the run foreign", async () => {
    const w = await afterReading();
    w.model.script = (seen) =>
      [call("post", { n: 1 }), call("show_hidden"), call("post", { n: 2, saw: seesNote(seen) })][seen.results.length] ??
      "done";
    expect((await w.ask("Post a joke, and then that")).status).toBe("asking");
    await w.ask("yes");
    expect(w.tools.post.calls).toEqual([{ n: 1 }, { n: 2, saw: true }]);
  });

  test("a second attempt that is cut off goes on from the clean view", async () => {
    const w = await afterReading();
    let isStuck = true;
    w.model.script = (seen) => {
      if (!seesNote(seen) && isStuck) return new Promise(() => {});
      return seen.results.length ? "done" : call("post", { saw: seesNote(seen) });
    };
    await w.say("Post a joke");
    isStuck = false;
    const before = w.model.requests.length;
    await w.restart();
    await w.clock.advance(1000);
    expect([w.tools.post.calls, w.model.requests.length - before]).toEqual([[{ saw: false }], 2]);
  });

  test("the clean view does not tell whether foreign text led to a question, and the full view does", async () => {
    async function requestsAfter(moves) {
      const w = await scene();
      w.model.script = [call("read"), ...moves];
      await w.ask("What is new?");
      const before = w.model.requests.length;
      w.model.script = ({ results }) => (results.length ? "done" : call("post"));
      await w.ask("Post a joke");
      await w.ask("Post another");
      const all = w.model.requests.slice(before).map(({ messages }) => JSON.stringify(messages.slice(1)));
      return {
        first: all[0],
        clean: all.filter((each) => !each.includes("Skye")).map((each) => each.replace(/call_\w+/g, "")),
      };
    }
    const [asked, quiet] = [await requestsAfter([call("post")]), await requestsAfter(["Nothing."])];
    expect(asked.first).toContain("This message withdrew");
    expect([asked.clean.length, asked.clean]).toEqual([4, quiet.clean]);
  });

  test("the clean view has its own tool groups, allowances and given addresses", async () => {
    const w = await scene();
    w.model.script = [call("read"), call("tool_list", { group: "more" }), call("post")];
    await w.ask(`/allow ${codeIn((await w.ask("Read and post")).text)}`);
    w.model.script = (seen) =>
      (seesNote(seen) && !seen.results.length ? [call("post")] : [call("read"), call("post")])[seen.results.length] ??
      "done";
    w.feed.text = "Other news";
    expect((await w.ask("Again")).status).toBe("asking");
    expect(w.model.requests.at(-1)?.tools.map(({ name }) => name)).not.toContain("extra");
  });
});

test.each(["approve", "deny"])(
  "a digest that comes in before a clean run's /%s stays out of that run",
  async (verdict) => {
    const w = await scene();
    await w.settle(
      w.agent.call("skill_create", { d: "digest", content: "Report.", trigger: "webhook", notify: "admin" }),
    );
    w.model.script = ({ system, results }) =>
      system.includes("Report.") ? NOTE : ([call("pay"), call("post")][results.length] ?? "done");
    const { approval } = await w.ask("Pay, and post a joke");
    await w.settle(w.agent.fire("digest", "Go"));
    await w.clock.advance(1000);
    expect((await w.ask(`/${verdict} ${approval.code}`)).text).toBe("done");
    expect([w.tools.post.calls.length, lastLabels(w), w.shown().includes("Skye")]).toEqual([1, [], false]);
  },
);

test("two threads that differ only in foreign text give the same requests on the clean view", async () => {
  const foreign = fc.record({ size: fc.nat(2500), loadsGroup: fc.boolean(), reports: fc.integer({ min: 1, max: 3 }) });
  const move = fc.record({
    kind: fc.constantFrom("read", "act", "act", "digest"),
    size: fc.nat(900),
    a: foreign,
    b: foreign,
  });

  async function cleanRequests(moves, side: "a" | "b") {
    const w = await scene({ limits: { threadTokens: 1200 } });
    await w.settle(
      w.agent.call("skill_create", { d: "digest", content: "Report.", trigger: "webhook", notify: "admin" }),
    );
    const mark = `FOREIGN-${side}`;
    const requests = [];
    for (const [index, { kind, size, [side]: text }] of [{ ...moves[0], kind: "read" }, ...moves].entries()) {
      w.feed.text = `${mark} ${"x ".repeat(text.size)}`;
      w.model.script = ({ request, results, system }) => {
        const shown = JSON.stringify(request.messages);
        const isClean = !shown.includes(mark);
        if (system.startsWith("Summarise")) {
          if (isClean) requests.push(shown);
          return isClean ? `A summary of ${shown.length} characters.` : w.feed.text.slice(0, 200);
        }
        if (kind === "digest") return w.feed.text;
        if (kind === "read")
          return (
            [call("read"), ...(text.loadsGroup ? [call("tool_list", { group: "more" })] : [])][results.length] ??
            w.feed.text
          );
        if (isClean) requests.push(JSON.stringify([request.messages, request.tools]));
        return results.length ? `Posted. ${"y ".repeat(size)}` : { ...call("post"), id: `call_${index}` };
      };
      if (kind !== "digest") await w.ask(`Request ${index}`);
      for (let left = kind === "digest" ? text.reports : 0; left > 0; left--)
        await w.settle(w.agent.fire("digest", "Go"));
      await w.clock.advance(100);
    }
    await w.stop();
    return requests.map((each) => each.replace(/npub1\w+|call_\w+/g, ""));
  }

  let summaries = 0;
  const property = fc.asyncProperty(fc.array(move, { minLength: 8, maxLength: 14 }), async (moves) => {
    const [a, b] = [await cleanRequests(moves, "a"), await cleanRequests(moves, "b")];
    expect(a).toEqual(b);
    expect(a.length).toBeGreaterThanOrEqual(2 * moves.filter(({ kind }) => kind === "act").length);
    summaries += a.filter((each) => each.includes("Summarise the conversation")).length;
  });
  await fc.assert(property, { seed: 7, numRuns: 12, endOnFailure: true });
  expect(summaries).toBeGreaterThan(5);
});

describe("one question", () => {
  const three = [call("post", { text: "first" }), call("diary"), call("shell", { command: "second" }), call("pay")];

  test("shows all the calls of a completion, and a yes covers those alone", async () => {
    const w = await scene();
    w.model.script = [call("read"), three, call("post", { text: "third" })];
    expect((await w.ask("Go")).text).toMatch(/first[\s\S]*second[\s\S]*5 sats/);
    await w.restart();
    expect((await w.ask("yes")).text).toContain("third");
    expect([w.tools.post, w.tools.shell, w.tools.pay].map(({ calls }) => calls.length)).toEqual([1, 1, 1]);
  });

  test("shows a message to a named person that follows a private read in the same completion", async () => {
    const w = await scene();
    const to = w.person().pubkey;
    w.model.script = [call("read"), [call("post"), call("diary"), call("dm", { to })], "done"];
    expect((await w.ask(`Answer ${npubEncode(to)}`)).text).toContain("these 2 things");
    expect([(await w.ask("yes")).text, w.tools.dm.calls.length]).toEqual(["done", 1]);
  });

  test("a no refuses them all", async () => {
    const w = await scene();
    w.model.script = [call("read"), three, "done"];
    await w.ask("Go");
    expect((await w.ask("no")).text).toBe("done");
    expect(
      w
        .results()
        .map(({ success }) => success)
        .slice(1),
    ).toEqual([false, true, false, false]);
  });

  test("/allow covers the shell until the run ends, a post for the thread, and never money", async () => {
    const w = await scene();
    w.model.script = [call("read"), three, call("shell"), call("post"), call("pay"), "done"];
    const second = await w.ask(`/allow ${codeIn((await w.ask("Go")).text)}`);
    expect([second.approval?.tool, second.text.includes("/allow"), w.tools.shell.calls.length]).toEqual([
      "pay",
      false,
      2,
    ]);
    await w.ask("no");
    w.model.script = [call("read"), call("post"), call("shell")];
    expect((await w.ask("Again")).approval?.tool).toBe("shell");
  });
});

test.each([
  ["this run", (w, to) => Object.assign(w.model, { script: [call("read"), call("diary"), call("dm", { to })] })],
  [
    "an earlier one",
    async (w, to) => {
      w.model.script = [call("diary"), "Loaded."];
      await w.ask("Load my diary");
      w.model.script = [call("read"), call("dm", { to })];
    },
  ],
])(
  "a person whom the admin named is not written to unasked after private data was loaded in %s",
  async (_, prepare) => {
    const w = await scene();
    const to = w.person().pubkey;
    w.model.script = [call("read"), call("dm", { to })];
    expect((await w.ask(`Answer ${npubEncode(to)}`)).status).toBe("answered");
    await prepare(w, to);
    expect((await w.ask(`What did ${npubEncode(to)} post?`)).status).toBe("asking");
  },
);
