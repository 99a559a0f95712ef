import { npubEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { API_KEY, calling, openProfile, press, serveRelay, signIn } from "../harness.ts";
import { storedText } from "../stored.ts";
import { card, eventually, fill, fillFirstRun, go, openAgent, openNewAgent, pressTwice, say, sees } from "./agent.ts";

test("the first run names what is wrong, tests each part, and ends in a working agent", async () => {
  let answer = 401;
  const opened = await openNewAgent({ reply: () => answer });
  const { page, admin, key, allow, site } = opened;
  allow(/status of 401/, /WebSocket connection/);
  await press(page, "Test and start");
  await sees(page, "OpenAI needs an API key.");

  await fillFirstRun(opened);
  await fill(page, { "Admin’s npub": npubEncode(key.pubkey) });
  await press(page, "Test and start");
  await sees(page, "the agent’s own npub");
  await admin.publish({ kind: 0, content: '{"name":"Keeper"}' });
  await fill(page, { "Admin’s npub": ` nostr:${npubEncode(admin.pubkey)} ` });
  await press(page, "Look up");
  await sees(page, "named “Keeper”");

  await fill(page, { "Another relay": site.url });
  await press(page, "Test and add");
  await sees(page, "cannot be reached");

  await press(page, "Test and start");
  await sees(page.getByRole("alert"), /401|refused|rejected/);
  expect(await page.locator("body").innerText()).not.toContain(API_KEY);
  answer = { content: "At your service." };
  await press(page, "Test and start");
  await sees(page, "did not call the tool. Its window is 200,000 tokens.");
  await press(page, "Start anyway");
  await sees(page, "Listening · 1/1 relays");
  await say(page, "Hello");
  await sees(page, "At your service.");
});

test("settings reach a second browser through the relays, which stands by until it takes over", async () => {
  const { page, relay, key, site } = await openAgent();
  await go(page, "Usage");
  await sees(page, "The budget is 2,000,000 tokens a day.");
  await go(page, "Settings");
  await fill(page, { "Tokens a day": "1.5" });
  await press(card(page, "Budget"), "Save");
  await sees(page, "give a whole number");
  await fill(page, { "Tokens a day": "50,000", "Time zone": "europe/berlin", "Model name": "larger" });
  await page.getByLabel("People whom the admin follows").selectOption("chat");
  for (const name of ["Budget", "Contacts", "Model"]) {
    await press(card(page, name), "Save");
    await sees(card(page, name), "Saved.");
  }
  await page.getByText("Add a provider").click();
  await fill(page, { "Its name": "spare", "Its address": site.url });
  await press(page, "Add provider");
  await page.getByRole("button", { name: "Remove spare" }).waitFor();

  const extra = await serveRelay();
  await fill(page, { "Another relay": extra.url });
  await press(page, "Test and add");
  await sees(page, "2/2 relays");
  await pressTwice(page, `Drop ${extra.url}`);
  await sees(page, "1/1 relays");

  const second = await (await openProfile()).openTab(`${site.url}#/settings`);
  await signIn(second, { nsec: key.nsec, relays: [relay] });
  const shown = {
    "Tokens a day": "50000",
    "Time zone": "Europe/Berlin",
    "Model name": "larger",
    "People whom": "chat",
  };
  for (const [label, value] of Object.entries(shown))
    await eventually(() => second.getByLabel(label).inputValue()).toBe(value);
  await sees(second, "One is stored.");
  await sees(second, "spare");

  await sees(second, "Not listening");
  await press(second, "Take over");
  await sees(second, /^Listening/);
  await sees(page, "running elsewhere");

  await pressTwice(second, "Sign out");
  await second.getByRole("button", { name: /Create a new agent/ }).waitFor();
  expect(await storedText(second)).toBe("[]");
});

test("the first run finds a local Ollama, lists its models, and tries one with the real tools in Ollama's own API", async () => {
  const { page, context, admin, allow } = await openNewAgent();
  allow(/ERR_FAILED/);
  const chats = [];
  const pages = {
    "/v1/models": () => ({ data: [{ id: "big:latest" }, { id: "small:latest" }] }),
    "/api/show": () => ({ model_info: { "general.architecture": "q", "q.context_length": 8192 } }),
    "/api/ps": () => ({ models: [] }),
    "/api/chat"(body) {
      chats.push(body);
      const { role, content } = body.messages.at(-1);
      const message = content.includes("ticket_number")
        ? calling("ticket_number")
        : { content: role === "tool" ? content : "Moo." };
      return { message, done: true, prompt_eval_count: 1000, eval_count: 10 };
    },
  };
  // The usual ports are answered here, so that no server on this machine is reached.
  await context.route(/127\.0\.0\.1:(8080|1234)\//, (route) => route.abort());
  await context.route(/127\.0\.0\.1:11434\//, (route) => {
    const json = pages[new URL(route.request().url()).pathname](route.request().postDataJSON());
    return route.fulfill({ json, headers: { "access-control-allow-origin": "*" } });
  });
  await press(page, "Find a local server");
  await sees(page, "Ollama is running here.");
  await page.getByLabel("Model name").selectOption("small:latest");
  await press(page, "Test the model");
  await sees(page, "small:latest called a tool and used its result. Its window is 8,192 tokens.");
  expect(chats.flatMap(({ tools }) => tools.map((tool) => tool.function.name))).toEqual(
    expect.arrayContaining(["nostr_post", "skill_edit"]),
  );

  await fill(page, { "Admin’s npub": npubEncode(admin.pubkey) });
  await press(page, "Test and start");
  await say(page, "Hello");
  await sees(page, "Moo.");
  expect(chats.at(-1)).toMatchObject({ model: "small:latest", stream: true, options: { num_ctx: 8192 } });
});

test("usage shows cached tokens and money, and the budget takes dollars as people type them", async () => {
  const { page, context, model } = await openAgent();
  const usage = {
    prompt_tokens: 9000,
    completion_tokens: 10,
    prompt_tokens_details: { cached_tokens: 7000 },
    cost: 0.0123,
  };
  await context.route(`${model.llm.base_url}/chat/completions`, (route) =>
    route.fulfill({
      json: { choices: [{ message: { content: "Hi there." } }], usage },
      headers: { "access-control-allow-origin": "*" },
    }),
  );
  await say(page, "Hello");
  await sees(page, "Hi there.");
  await go(page, "Settings");
  await press(page, "List its models");
  await page.getByRole("combobox", { name: "Model name" }).selectOption("larger");
  await fill(page, { "Dollars a day": "1,000" });
  await press(card(page, "Budget"), "Save");
  await sees(page, "no thousands separator");
  await fill(page, { "Dollars a day": "$2,50" });
  await press(card(page, "Budget"), "Save");
  await sees(card(page, "Budget"), "Saved.");
  await go(page, "Usage");
  await sees(page, "2,000,000 tokens or $2.50 a day");
  expect((await page.getByRole("cell").allInnerTexts()).slice(1)).toEqual(["1", "9,000", "7,000", "10", "$0.012", "0"]);
});
