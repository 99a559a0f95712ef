import { testPerson } from "@didactyl/nostr/testing";
import { npubEncode } from "nostr-tools/nip19";
import { expect } from "vitest";
import { newKey, openPage, press, signIn } from "../harness.ts";
import { storeSettings } from "../runtime/settings.ts";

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

/** An agent that is set up, at its conversation. */
export async function openAgent(reply, options = {}) {
  const opened = await openPage({ ...options, reply });
  const [key, admin] = [newKey(), testPerson(opened.relay)];
  await storeSettings(opened.relay, key, { admin: admin.pubkey, llm: opened.model.llm });
  await signIn(opened.page, { nsec: key.nsec, relays: [opened.relay] });
  const log = opened.page.getByRole("log");
  await log.waitFor();
  return { ...opened, key, admin, log };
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
export const eventually = (read) => expect.poll(read, { timeout: 40_000 });

/** Presses a button that asks "Really …?" first. */
export async function pressTwice(scope, name) {
  await press(scope, name);
  await press(scope, /^Really/);
}
