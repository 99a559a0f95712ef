// What only an agent in the tab has. The other tests of the views also hold for an agent at a distance.
import { npubEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { API_KEY, calling, chooseMethod, openProfile, press, signIn } from "../harness.ts";
import { checkLooks } from "../looks.ts";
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
  await checkLooks(page, "first-run");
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
  const { page, context, relay, key, site, allow } = await openAgent();
  allow(/ERR_INTERNET_DISCONNECTED/);
  await go(page, "Settings");
  await press(card(page, "Model"), "Test");
  await sees(card(page, "Model"), "did not call the tool");
  await context.setOffline(true);
  await press(card(page, "Model"), "Test");
  await sees(card(page, "Model"), "this device is offline");
  await context.setOffline(false);
  await card(page, "Model").getByRole("alert").waitFor({ state: "detached" });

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
  await checkLooks(second, "standby");
  await press(second, "Take over");
  await sees(second, /^Listening/);
  await sees(page, "running elsewhere");

  await pressTwice(second, "Sign out");
  await second.getByRole("button", { name: /Create a new agent/ }).waitFor();
  expect(await storedText(second)).toBe("[]");

  await chooseMethod(second, /Read-only/, { relays: [relay] });
  await fill(second, { "Public key": npubEncode(key.pubkey) });
  await press(second, "Sign in");
  await sees(second, "A public key cannot sign or decrypt");
  await go(second, "Chat");
  await checkLooks(second, "reader");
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
