import { expect, it } from "vitest";
import { makeHome } from "./home.ts";
import { calling, serveModel } from "./model.ts";
import { serveOutsideRelay } from "./outside-relay.ts";

it("completes a task with a second daemon, which serves it under a skill for peers", async () => {
  const relays = [(await serveOutsideRelay()).url];
  let helperKey = "";
  const asker = await serveModel(({ role, content }) =>
    role === "tool"
      ? { content: `It says: ${JSON.parse(content).answer}` }
      : calling("agent_ask", { agent: helperKey, message: "good morning", timeout_seconds: 40 }),
  );
  const helper = await serveModel(({ content }, { messages }) => ({
    content: messages[0].content.includes("Answer in capitals.") ? content.toUpperCase() : "I have no such skill.",
  }));
  const first = makeHome({ relays, llm: asker.llm });
  const { ready } = await first.start();
  const second = makeHome({ relays, llm: helper.llm, security: { peers: [ready.npub] } });
  helperKey = (await second.start()).ready.npub;
  const skill = { d: "shout", content: "Answer in capitals.", trigger: "dm", filter: { from: "peer" } };
  await second.run(["ask", `/skill_create ${JSON.stringify(skill)}`]);

  const { stdout, stderr } = await first.run(["ask", "Have the other agent shout a greeting"]);
  expect(stdout, stderr).toBe("It says: GOOD MORNING\n");
  expect(helper.requests).toHaveLength(1);
}, 90_000);
