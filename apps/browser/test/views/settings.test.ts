import { expect } from "vitest";
import { API_KEY, press, serveModel, serveRelay } from "../harness.ts";
import { card, eventually, fill, go, pressTwice, say, sees, testEverywhere } from "./agent.ts";

testEverywhere("an API key stays with its server, and a fallback must name a model", async (openAgent) => {
  const keys = { first: new Set(), second: new Set() };
  const noting = (server) => (_message, _request, headers) => {
    keys[server].add(headers.authorization);
    return { content: `From the ${server}.` };
  };
  const { page, model } = await openAgent(noting("first"));
  const second = await serveModel(noting("second"));
  const form = card(page, "Model");
  async function keysInTest(server) {
    keys[server].clear();
    await press(form, "Test");
    await sees(form, "did not call the tool");
    return [...keys[server]];
  }
  await go(page, "Settings");
  await sees(form, "One is stored.");
  expect(await keysInTest("first")).toEqual([`Bearer ${API_KEY}`]);

  await fill(form, { "API key": "sk-typed-0123456789" });
  await press(form, "Save");
  await sees(form, "Saved.");
  expect(await form.getByLabel("API key").inputValue()).toBe("");
  await fill(form, { Address: second.llm.base_url });
  await form.getByText("Saved.").waitFor({ state: "detached" });
  expect(await keysInTest("second")).toEqual([undefined]);
  await fill(form, { Address: model.llm.base_url });

  const further = card(page, "Further providers");
  await further.getByText("Add a provider").click();
  for (const name of ["spare", "other"]) {
    await fill(further, {
      "Its name": name,
      "Its address": second.llm.base_url,
      "Its API key": `sk-${name}-0123456789`,
    });
    await press(further, "Add provider");
    await further.getByRole("button", { name: `Remove ${name}` }).waitFor();
    await eventually(() => further.getByLabel("Its name").inputValue()).toBe("");
  }
  await fill(further, { "Models to try when the first fails": "spare" });
  await press(further, "Save");
  await sees(further, "Write it as spare/MODEL.");
  await fill(further, { "Models to try when the first fails": "spare/larger" });
  await press(further, "Save");
  await sees(further, "Saved.");
  await pressTwice(further, "Remove spare");
  await sees(further, "The settings still name spare/larger.");

  // The page may know a stored key only as a placeholder, so this shows that adding a provider kept the other's key.
  await fill(form, { "Model name": "spare/larger" });
  expect(await keysInTest("second")).toEqual(["Bearer sk-spare-0123456789"]);
  expect(await page.content()).not.toMatch(/sk-\w+-0123|\[stored]/);
});

testEverywhere("settings say plainly what is wrong, and relays are added and dropped", async (openAgent) => {
  const { page, place } = await openAgent();
  await go(page, "Settings");
  await card(page, "This browser").waitFor();
  const ofTheTab = page.getByText(/Find a local server|file tools|Allow notifications|You will need the key/);
  expect(await ofTheTab.count()).toBe(place === "tab" ? 4 : 0);
  for (const [name, label, text, fault] of [
    ["Budget", "Tokens a day", "1.5", /^Tokens: give a whole number/],
    ["Budget", "Dollars a day", "1,000", /^Dollars: .* no thousands separator/],
    ["Budget", "Time zone", "Mars", /^That is not a time zone/],
    ["Contacts", "Other agents", "someone", /^That is not a public key/],
    ["Model", "API key", "sk-\u2026", /^An API key is one line/],
  ]) {
    const alert = card(page, name).getByRole("alert");
    await fill(page, { [label]: text });
    await press(card(page, name), "Save");
    expect.soft(await alert.innerText()).toMatch(fault);
    await fill(page, { [label]: "" });
    await alert.waitFor({ state: "detached" });
  }

  const [relays, extra] = [card(page, "Relays"), await serveRelay()];
  await fill(page, { "Another relay": extra.url });
  await press(page, "Test and add");
  await sees(relays.getByRole("listitem").filter({ hasText: extra.url }), /^connected/);
  await pressTwice(page, `Drop ${extra.url}`);
  await relays.getByText(extra.url).first().waitFor({ state: "detached" });
});

testEverywhere("usage shows cached tokens and money, as today's in any zone", async (openAgent) => {
  const usage = {
    prompt_tokens: 9000,
    completion_tokens: 10,
    prompt_tokens_details: { cached_tokens: 7000 },
    cost: 0.0123,
  };
  const { page } = await openAgent(() => ({ content: "Hi there.", usage }));
  await say(page, "Hello");
  await sees(page, "Hi there.");
  await go(page, "Settings");
  await press(page, "List its models");
  await page.getByRole("combobox", { name: "Model name" }).selectOption("larger");
  await fill(page, { "Dollars a day": "$2,50" });

  // These are 25 hours apart, so they never have the same date.
  for (const timeZone of ["Pacific/Kiritimati", "Pacific/Pago_Pago"]) {
    await go(page, "Settings");
    await fill(page, { "Time zone": timeZone });
    await press(card(page, "Budget"), "Save");
    await sees(card(page, "Budget"), "Saved.");
    await go(page, "Usage");
    await sees(page, `by day in ${timeZone}`);
    const today = new Date().toLocaleDateString("sv", { timeZone });
    expect(await page.getByRole("cell").allInnerTexts()).toEqual([today, "1", "9,000", "7,000", "10", "$0.012", "0"]);
  }
  await sees(page, "2,000,000 tokens or $2.50 a day");
});
