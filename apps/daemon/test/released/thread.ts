import { expect } from "vitest";

/** Checks that a request to the model carries the recorded settings, soul and thread. */
export function expectThread(request) {
  expect(request).toMatchObject({
    hostname: "model.test",
    authorization: "Bearer sk-throwaway-main",
    model: "second",
    max_tokens: 900,
    temperature: 0.25,
  });
  const { messages, tools } = request;
  const shown = JSON.stringify(messages);
  expect(shown).toContain("You are Ottoline, a careful gardener.");
  expect(shown).toMatch(
    /Earlier, we chose Lisbon.*Lisbon it is.*Your digest: all is quiet.*Plan the trip.*I read them/,
  );
  expect(messages).toContainEqual(
    expect.objectContaining({ content: "The trip is planned.", reasoning_content: "Trains beat planes." }),
  );

  const calls = messages.flatMap(({ tool_calls = [] }) => tool_calls);
  const query = calls.find((call) => call.function.name === "nostr_query");
  expect(JSON.parse(query.function.arguments)).toEqual({ filter: { kinds: [1] } });
  expect(messages.find(({ tool_call_id }) => tool_call_id === query.id).content).toContain("Otters hold hands");
  const offered = tools.map((tool) => tool.function.name);
  expect(offered, "the loaded group").toContain("config_recall");
}
