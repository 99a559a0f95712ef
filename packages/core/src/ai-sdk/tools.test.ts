import { describe, expect, test } from "vitest";
import * as z from "zod";
import { SDKS, serveProvider } from "../../test/ai-sdk.ts";
import { LINK, mailTools } from "../../test/mail.ts";
import { toAiSdkTools } from "../ai-sdk.ts";
import { call } from "../testing.ts";

const send = (text) => call("send", { text });
const user = (content) => ({ role: "user", content });

describe.each(SDKS.flatMap((sdk) => ["generateText", "streamText"].map((method) => ({ ...sdk, method }))))(
  "our tools in $method of AI SDK $version",
  ({ ai, provider, method, version }) => {
    /** Each turn is a request of its own, as on a server: a new set of tools, and messages that went through JSON. */
    async function setUp(script, options = {}) {
      const { model, bodies } = await serveProvider(provider, script);
      const { tools, ran } = mailTools();
      const messages = [];
      async function turn(message, { own, ...more } = {}) {
        messages.push(message);
        const result = await ai[method]({
          model,
          messages: JSON.parse(JSON.stringify(messages)),
          tools: { ...toAiSdkTools(tools, options), ...own },
          stopWhen: ai.stepCountIs(9),
          ...more,
        });
        const content = await result.content;
        messages.push(...((await result.responseMessages) ?? (await result.response).messages));
        return content.filter(({ type }) => type === "tool-approval-request");
      }
      const answer = ({ approvalId }, approved) =>
        turn({ role: "tool", content: [{ type: "tool-approval-response", approvalId, approved }] });
      return { turn, answer, ran, bodies, tools };
    }

    test("run unasked on a clean conversation, with their arguments checked and repaired", async () => {
      const { turn, ran, bodies } = await setUp([send(1), send([])]);
      expect([await turn(user("Go")), ran]).toEqual([[], ["send 1"]]);
      expect(bodies[0].tools[0].function).toMatchObject({
        description: "Does read.",
        parameters: { properties: { text: {} } },
      });
      expect(bodies[2].messages.at(-1).content).toContain("Bad arguments for send. text:");
    });

    test.each([
      [true, ["read", "send a"]],
      [false, ["read"]],
    ])("ask after foreign text, and an answer of %s covers one call", async (approved, expected) => {
      const { turn, answer, ran } = await setUp([call("read"), send("a"), send("a")]);
      const [request] = await turn(user("Go"));
      expect(ran).toEqual(["read"]);
      expect([(await answer(request, approved)).length, ran]).toEqual([1, expected]);
    });

    test("count what an earlier call of the same step may read", async () => {
      const { turn, answer, ran } = await setUp([[send("a"), call("read"), send("b")]]);
      const [request] = await turn(user("Go"));
      expect(ran.toSorted()).toEqual(["read", "send a"]);
      await answer(request, true);
      expect(ran.at(-1)).toBe("send b");
    });

    test("count what an earlier request read, as the result marked itself", async () => {
      const { turn, ran } = await setUp(({ user, results }) => (results.length ? "Done." : call(user)));
      await turn(user("peek"));
      expect([(await turn(user("send"))).length, ran]).toEqual([1, ["peek"]]);
    });

    test("count a result that the app has pruned", async () => {
      const moves = [call("read"), send("a")];
      const { turn, ran } = await setUp(() => moves.shift() ?? "Done.");
      await turn(user("Go"), { prepareStep: ({ messages }) => ({ messages: messages.slice(0, 1) }) });
      expect(ran).toEqual(["read"]);
    });

    test("take any other tool's result for foreign, whatever it says", async () => {
      const search = ai.tool({
        description: "Search.",
        inputSchema: z.object({}),
        execute: () => ({ success: true, _labels: [] }),
      });
      const { turn, ran } = await setUp([call("search"), send("a")]);
      expect([(await turn(user("Go"), { own: { search } })).length, ran]).toEqual([1, []]);
    });

    test("open a given address, and put a made-up one to the callback", async () => {
      const asked = [];
      const script = [call("read"), ...[LINK, `${LINK}?a`, `${LINK}?b`].map((text) => call("open", { text }))];
      const { turn, ran } = await setUp(script, { approve: ({ input }) => asked.push(input.text) === 1 });
      expect(await turn(user("Go"))).toEqual([]);
      expect([asked, ran]).toEqual([
        [`${LINK}?a`, `${LINK}?b`],
        ["read", `open ${LINK}`, `open ${LINK}?a`],
      ]);
    });

    test("do not run unasked when the app switches the SDK's question off", async () => {
      const { turn, ran, tools } = await setUp([send("a")], { labels: ["foreign"] });
      const unasked = { ...toAiSdkTools(tools, { labels: ["foreign"] }).send, needsApproval: false };
      const more = version === 6 ? { own: { send: unasked } } : { toolApproval: () => "not-applicable" };
      expect([await turn(user("Go"), more), ran]).toEqual([[], []]);
    });
  },
);
