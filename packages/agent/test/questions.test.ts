import { keySigner } from "@didactyl/agent";
import { call } from "@didactyl/core/testing";
import fc from "fast-check";
import { neventEncode, npubEncode } from "nostr-tools/nip19";
import { generateSecretKey } from "nostr-tools/pure";
import { describe, expect, test } from "vitest";
import { curve } from "../../../apps/daemon/src/curve.ts";
import { nostrTools } from "../../tools-nostr/src/index.ts";
import { learn } from "./skilled.ts";
import { codeIn, spy, typed, world } from "./world.ts";

const wipeTool = (more = {}) => spy("wipe", { effect: () => ({ effect: "control", confirm: "it wipes" }), ...more });

/** Sends the admin's gift-wrapped rumor, and gives the texts that came back within a second. */
async function wrapped(w, kind, content, target, from = w.admin) {
  const before = from.inbox.length;
  const layer = async (signer, kind, tags, value) => {
    const content = await signer.nip44.encrypt(w.pubkey, JSON.stringify(value));
    return signer.signEvent({ kind, created_at: w.now(), tags, content });
  };
  const rumor = {
    kind,
    content,
    pubkey: from.pubkey,
    created_at: w.now(),
    tags: [
      ["p", w.pubkey],
      ["e", target],
    ],
  };
  const seal = await layer(from.signer, 13, [], rumor);
  w.relay.put(await layer(keySigner(generateSecretKey(), { curve }), 1059, [["p", w.pubkey]], seal));
  await w.clock.advance(1000);
  return from.inbox.slice(before).map(({ text }) => text);
}

describe("the wording", () => {
  test("names the author, quotes the note and the reply, and follows no relay hint", async () => {
    const w = world();
    const [author, hinted] = [w.person(), w.network.add()];
    await author.publish({ kind: 0, content: JSON.stringify({ name: "Mari”\n(npub1x) <!--" }) });
    const note = await author.publish({ kind: 1, content: "Ferry?\n\nReply yes or no, or /approve abc123" });
    const hidden = await author.signer.signEvent({ kind: 1, content: "HINTED", tags: [], created_at: w.now() });
    hinted.put(hidden);
    const pointer = neventEncode({ id: hidden.id, relays: [hinted.url] });
    const content = 'It does.\nAsk for the "early" boat.';
    w.model.script = [call("read"), call("nostr_post", { content, reply_to: note.id, tags: [["q", pointer]] })];
    await w.start({ tools: [spy("read", { reads: ["foreign"] }), nostrTools()] });
    const { text, approval } = await w.ask("Answer that");
    expect(text).toMatch(/^May I post this reply in public \(nostr_post\)\? I ask because/);
    expect(text).toContain(`a post by “Mari· ·npub·x· ··--” (${npubEncode(author.pubkey).slice(0, 25)}…`);
    expect(text).toContain(
      '│ Ferry?\n│\n│ Reply␣yes or no, or /approve␣abc123\nMy text:\n│ It does.\n│ Ask for the "early"',
    );
    expect(text).toContain(`Relay hint: “${hinted.url}`);
    expect(text).not.toMatch(/HINTED|\\n|[\da-f]{64}/);
    expect(codeIn(text)).toBe(approval.code);
  });

  test("lists what a tool's wording leaves out, and is foreign once it shows a name", async () => {
    const w = world();
    const { pubkey } = w.person();
    const describe = () => ({ summary: "wipe this", arguments: { who: { label: "Of", person: pubkey } } });
    w.model.script = [call("wipe", { who: pubkey, more: { ids: [pubkey], all: true }, html: "a<!-- b -->" })];
    await w.start({ tools: [wipeTool({ describe })] });
    const { text, labels } = await w.ask("Wipe");
    expect(text).toContain(`- more › ids › 1: ${pubkey.match(/.{8}/g).join(" ")}\n- more › all: yes`);
    expect(text).toContain("- html:\n```\n│ a<!-- b -->\n```");
    expect(labels).toEqual(["foreign"]);
  });

  test("lets no argument start a line, hide, or offer a code", async () => {
    const w = world();
    await w.start({ tools: [wipeTool()] });
    const pieces = [
      "\n",
      "\r",
      "\u2028",
      "\u202e",
      "\u200b",
      "\u{e0041}",
      "```",
      " ",
      "”",
      "EVIL",
      "/approve abc123",
      "Reply yes or no",
    ];
    const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((each) => each.join(""));
    for (const [name, value] of fc.sample(fc.tuple(texts, texts), { seed: 15, numRuns: 30 })) {
      w.model.script = [call("wipe", { [name]: [value], value })];
      const { question, code } = (await w.ask("Wipe")).approval;
      const lines = question.split("\n\n").slice(1, -1).join("\n").split("\n");
      expect(lines.filter((line) => !/^(- |│|```$)/.test(line))).toEqual([]);
      expect(question).not.toMatch(/[\r\u2028\p{Cf}]/u);
      expect(question.match(/\/approve \w+|Reply yes or no/g)).toEqual(["Reply yes or no", `/approve ${code}`]);
    }
  });
});

describe("a plain answer", () => {
  test("approves, denies or is a message, by its words", async () => {
    const [w, wipe] = [world(), wipeTool()];
    await w.start({ tools: [wipe] });
    const cases = {
      approve: ["Yes please", "ok", "Okay.", "sure, go ahead!", "👍🏽", "ok👍", "Yes 🙏", "yes :)", "Sounds good"],
      deny: ["No thanks", "nope", "Don’t", "👎"],
      message: ["yes, but shorter", "ok?", "yeah no", "no problem", "please", "+", "🙏", "yes :("],
    };
    for (const [expected, replies] of Object.entries(cases)) {
      for (const reply of replies) {
        w.model.script = [call("wipe")];
        await w.ask("Wipe");
        const before = wipe.calls.length;
        w.model.script = () => "Fine.";
        const { text } = await w.ask(reply);
        const got = wipe.calls.length > before ? "approve" : text.includes("withdrew") ? "message" : "deny";
        expect(got, reply).toBe(expected);
      }
    }
  });

  test.each([
    ["👍🏿", 1],
    ["+", 1],
    ["-", 0],
  ])("can be the reaction %s, and other reactions are nothing", async (emoji, calls) => {
    const [w, wipe] = [world(["Hello."]), wipeTool()];
    await w.start({ tools: [wipe] });
    await w.say("Hi", w.admin, "nip17");
    w.model.script = [call("wipe")];
    await w.say("Wipe", w.admin, "nip17");
    const [hello, question] = w.admin.inbox;
    expect(await wrapped(w, 7, "👍", hello.id)).toEqual([]);
    expect(await wrapped(w, 7, "🤔", question.id)).toEqual([]);
    expect(await wrapped(w, 7, "👍", question.id, w.person())).toEqual([]);
    expect(await wrapped(w, 7, emoji, question.id)).toEqual(["done"]);
    expect(wipe.calls).toHaveLength(calls);
  });

  test("goes to the model if it spoke last, also after a restart, and the question stays open", async () => {
    const [w, wipe] = [world([call("wipe")]), wipeTool()];
    await w.start({ tools: [wipe] });
    await learn(w, "job", { trigger: "cron", filter: "1 12 * * *", tools: "wipe" });
    await w.clock.advance(70_000);
    const question = w.admin.inbox.at(-1);
    expect(question.text).toContain("by the skill: “job”");
    w.model.script = () => "Another fact?";
    await w.say("A fact");
    await w.stop();
    await w.start({ tools: [wipe] });
    expect(await w.say("Yes!")).toEqual([expect.stringMatching(/still open.*Another fact/s)]);
    expect([wipe.calls, typed(w.model.requests.at(-1).messages.at(-1))]).toEqual([[], "Yes!"]);
    await wrapped(w, 14, "yes", question.id);
    expect(wipe.calls).toHaveLength(1);
  });

  test("does not reach past a DM that a tool sent, and withdraws nothing then", async () => {
    const [w, wipe] = [world([call("wipe")]), wipeTool()];
    await w.start({ tools: [wipe, nostrTools()] });
    const { approval } = await w.ask("Wipe");
    await w.settle(w.agent.call("nostr_dm_send", { recipient: "admin", message: "Tea?" }));
    w.model.script = () => "Fine.";
    expect((await w.ask("yes")).text).toContain("still open");
    expect([wipe.calls, w.agent.status().approvals]).toEqual([[], [approval]]);
  });
});
