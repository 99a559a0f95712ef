import { testPerson } from "@didactyl/nostr/testing";
import { npubEncode } from "nostr-tools/nip19";
import { expect } from "vitest";
import { newKey, openPage, press, signIn } from "../harness.ts";

/** A new agent at its first-run form, with someone to be its admin. */
export async function openNewAgent(options) {
  const opened = await openPage(options);
  const key = newKey();
  await signIn(opened.page, { nsec: key.nsec, relays: [opened.relay] });
  return { ...opened, key, admin: testPerson(opened.relay) };
}

export async function fillFirstRun({ page, model, admin }) {
  await fill(page, {
    Address: model.llm.base_url,
    "Model name": model.llm.model,
    "API key": model.llm.api_key,
    "Admin’s npub": npubEncode(admin.pubkey),
  });
}

/** An agent that is set up, at its conversation. `reply` does not see the set-up's test of the model. */
export async function openAgent(reply = () => ({ content: "Hello." }), options = {}) {
  const opened = await openNewAgent({
    ...options,
    reply: (last, body) => (last.content === "Say OK." ? { content: "OK" } : reply(last, body)),
  });
  await fillFirstRun(opened);
  await press(opened.page, "Test and start");
  const log = opened.page.getByRole("log");
  await log.waitFor();
  return { ...opened, log };
}

export async function fill(scope, values) {
  for (const [label, value] of Object.entries(values)) await scope.getByLabel(label, { exact: true }).fill(value);
}

export async function say(page, text) {
  await page.getByLabel("Message", { exact: true }).fill(text);
  await page.keyboard.press("Enter");
}

export const go = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();
export const card = (page, name) => page.getByRole("region", { name, exact: true });
export const sees = (scope, text) => scope.getByText(text).filter({ visible: true }).first().waitFor();
export const eventually = (read) => expect.poll(read, { timeout: 20_000 });

/** Presses a button that asks "Really …?" first. */
export async function pressTwice(scope, name) {
  await press(scope, name);
  await press(scope, /^Really/);
}
