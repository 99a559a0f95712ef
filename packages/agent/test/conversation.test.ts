import { createAgent, keySigner, relayPool } from "@didactyl/agent";
import { call } from "@didactyl/core/testing";
import { nsecEncode } from "nostr-tools/nip19";
import { describe, expect, test } from "vitest";
import { never, spy, typed, world } from "./world.ts";

describe("a message", () => {
  test.each(["nip04", "nip17"] as const)("over %s runs a tool and is answered in kind", async (protocol) => {
    const roll = spy("roll");
    const w = world([call("roll", { sides: 6 }), "A four."]);
    await w.start({ tools: [roll] });
    const { id } = await w.admin.send(w.pubkey, " Roll,\nplease ", protocol);
    await w.clock.advance(1000);
    expect(w.admin.inbox).toMatchObject([{ text: "A four.", protocol, replyTo: id }]);
    expect(roll.calls).toEqual([{ sides: 6 }]);
    expect(typed(w.model.requests[0]?.messages.at(-1))).toBe(" Roll,\nplease ");
  });

  test("through ask shares the thread, and sends no DM", async () => {
    const w = world(["Noted."]);
    await w.start();
    await w.say("My cat is Ångström.");
    expect(await w.ask("Its name?")).toMatchObject({ status: "answered", text: "Noted." });
    expect(w.shown()).toContain("Ångström");
    expect(w.admin.inbox).toHaveLength(1);
  });

  test("waits for the one before it", async () => {
    const w = world(({ user }) =>
      user === "first" ? new Promise((done) => w.clock.after(5000, () => done("1"))) : "2",
    );
    await w.start();
    await w.say("first");
    expect(await w.say("second")).toEqual([]);
    await w.clock.advance(5000);
    expect(w.admin.inbox.map(({ text }) => text)).toEqual(["1", "2"]);
  });

  test("past the size limit is refused without a model call", async () => {
    const w = world();
    await w.start();
    expect((await w.ask("é".repeat(33_000))).text).toMatch(/limit of 65536 bytes/);
    expect(w.model.requests).toEqual([]);
  });

  test("that meets the turn limit says so, and names what was done", async () => {
    const w = world(() => call("roll"));
    await w.start({ tools: [spy("roll")], limits: { maxTurns: 2 } });
    expect(await w.ask("Go on")).toMatchObject({ status: "limit", text: expect.stringMatching(/limit.*roll/s) });
    w.model.script = ["Fine."];
    expect((await w.ask("And now?")).text).toBe("Fine.");
  });

  test("gets a model's failure in plain words, without the secret in it", async () => {
    const w = world([new Error("The key sk-very-secret-key was refused.")]);
    await w.start({ secrets: ["sk-very-secret-key"] });
    expect(await w.say("Hello")).toEqual(["I could not finish that. The key [secret] was refused."]);
    expect(JSON.stringify(w.warnings)).not.toContain("sk-very");
  });

  test("is answered although a listener throws", async () => {
    const w = world(["Hi."]);
    (await w.start()).on("message", () => {
      throw new Error("my bug");
    });
    expect(await w.say("Hello")).toEqual(["Hi."]);
    expect(w.warnings).toContainEqual({ code: "listener", message: "my bug" });
  });
});

describe("the tools on offer", () => {
  test("are the core ones, until tool_list loads a group for the thread", async () => {
    const w = world([call("tool_list", { group: " Dice" })]);
    await w.start({ tools: [() => ({ tools: [spy("roll", { group: "dice" })], groups: { dice: "rolling" } })] });
    const offered = () => w.model.requests.map(({ tools }) => tools.some(({ name }) => name === "roll"));
    await w.ask("Load it");
    w.model.script = [];
    await w.ask("Again");
    await w.ask("/new");
    await w.ask("And again");
    expect(offered()).toEqual([false, true, true, false]);
    expect(w.shown()).toContain("dice (rolling)");
  });

  test("are indexed once they are set up, and until then a call says how to do that", async () => {
    const list = (group?: string) => call("tool_list", { group });
    const w = world([list("dice"), list("cards"), call("deal_cards"), list()]);
    let missing: Record<string, string> = { dice: "Buy dice.", deal_cards: "Buy cards." };
    const tools = [spy("roll", { group: "dice" })];
    await w.start({ tools: [() => ({ tools, groups: { dice: "rolling" }, notSetUp: () => missing })] });
    await w.ask("Play");
    expect(w.shown()).not.toContain("dice (rolling)");
    expect(w.results()).toMatchObject([
      { tools: ["roll"], not_set_up: "Buy dice." },
      { error: "Buy cards." },
      { error: "Buy cards." },
      { not_set_up: missing },
    ]);
    missing = {};
    await w.ask("Again");
    expect(w.shown()).toContain("dice (rolling)");
  });
});

describe("slash commands", () => {
  test("work with no model, and a plain message says how to set one", async () => {
    const roll = spy("roll", { aliases: ["die"] });
    const w = world();
    await w.start({ model: undefined, tools: [roll] });
    expect((await w.ask("Hello")).text).toMatch(/no model.*didactyl init/);
    expect((await w.ask(" /Help ")).text).toContain("/stop");
    expect((await w.ask("/status")).text).toContain(`${w.relay.url}: connected`);
    for (const typed of ['/roll {"a": "x"}', "/die{“a”: “x”}", '/ROLL\n{"a": "x"}\n']) await w.ask(typed);
    expect(roll.calls).toEqual([{ a: "x" }, { a: "x" }, { a: "x" }]);
    expect((await w.ask("/roll {a")).text).toContain("not valid JSON");
    expect((await w.ask("/statsu")).text).toContain("Did you mean /status?");
  });

  test("leave a path to the model", async () => {
    const w = world(["A file."]);
    await w.start();
    expect((await w.ask("/etc/hosts is what?")).text).toBe("A file.");
  });

  test("/stop ends a tool at once, drops what waits, and is one answer to all", async () => {
    let signal: AbortSignal | undefined;
    const hang = spy("hang", {
      effect: "control",
      run(_, context) {
        signal = context.signal;
        return never();
      },
    });
    const w = world([call("hang")]);
    await w.start({ tools: [hang] });
    await w.say("slow");
    await w.say("waiting");
    expect(await w.say("/stop")).toEqual(["Stopped 2 runs."]);
    expect(w.admin.inbox[0]?.tags.filter(([name]) => name === "e")).toHaveLength(3);
    expect(signal?.aborted).toBe(true);
    w.model.script = ["Ready."];
    expect(await w.say("next")).toEqual(["Ready."]);
    expect(w.shown()).toContain("It may have had its effect");
    expect(await w.say("/stop")).toEqual(["There was nothing to stop."]);
  });
});

describe("createAgent", () => {
  test("names a misused option, and never repeats a secret key", () => {
    const { secret, network } = world();
    const sound = { signer: keySigner(secret), transport: relayPool(["wss://relay.example"], network) };
    expect(() => createAgent({ ...sound, admin: nsecEncode(secret) })).toThrow(
      /^createAgent: admin: That is a secret key[^1]*1…\)\.$/,
    );
    expect(() => createAgent({ ...sound, tools: [spy("a"), spy("a")] })).toThrow("Two tools are called a");
    expect(() => createAgent({ ...sound, limits: { maxTurns: 0 } })).toThrow("maxTurns");
  });

  test("publishes no profile or relay list unless asked, and leaves no timer behind", async () => {
    const w = world();
    await w.start();
    await w.ask("Hello");
    await w.stop();
    expect(w.relay.find({ authors: [w.pubkey] }).map(({ kind }) => kind)).toEqual([30078]);
    expect(w.clock.pending()).toBe(0);
    await expect(w.agent.ask("Still there?")).rejects.toMatchObject({ code: "stopped" });
  });
});

test("an attachment reaches the model, labels the run, and is still there for the next question", async () => {
  const w = world();
  const images = ["data:image/png;base64,AAAA"];
  const attachments = async ({ text }: { text: string }) =>
    text.endsWith(".png") ? { text: "A PNG.", images } : undefined;
  await w.start({ tools: [() => ({ tools: [], attachments })] });
  expect((await w.ask("Hello")).labels).toEqual([]);
  expect((await w.ask("https://files.example/cat.png")).labels).toContain("foreign");
  await w.ask("What is on it?");
  expect(w.model.requests.at(-1)?.messages).toContainEqual({
    role: "user",
    content: expect.stringContaining("A PNG."),
    images,
  });
});
