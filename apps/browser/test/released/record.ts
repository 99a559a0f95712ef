// Records what the built page keeps in a browser. See apps/daemon/test/released/README.md.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { newFormatIn } from "../../../daemon/test/released/fixture.ts";
import { admin, BELONGINGS, LLM, SECOND_DAY, stranger, typed } from "../../../daemon/test/released/story.ts";
import { newKey, PASSWORD, press, signIn } from "../harness.ts";
import { storeSettings } from "../runtime/settings.ts";
import { card, eventually, fill, go, say, sees } from "../views/agent.ts";
import { openStage } from "./stage.ts";

const MINUTE_MS = 60_000;

test("record the page", async () => {
  const fixture = newFormatIn(import.meta.dirname);
  const { context, page, relay } = await openStage(SECOND_DAY - 10 * MINUTE_MS);
  const key = newKey();
  const log = page.getByRole("log");
  async function tell(text) {
    await say(page, text);
    await sees(log.locator(".own"), text.slice(0, 60));
    await eventually(() => log.getByLabel("Working").count()).toBe(0);
  }

  // The page has no field for aliases. It rewrites both records below.
  await storeSettings(relay, key, { admin: admin.pubkey, llm: LLM });
  relay.put(
    await stranger.signer.signEvent({ kind: 1, created_at: 1_772_000_000, tags: [], content: "Otters hold hands" }),
  );
  await signIn(page, { nsec: key.nsec, relays: [relay] });
  await press(page, "Switch to the dark theme");
  await go(page, "Settings");
  await fill(page, {
    "Tokens a day": "123456",
    "Sats a day": "21",
    "Time zone": "Europe/Berlin",
    "Model name": "second",
  });
  for (const name of ["Budget", "Model"]) {
    await press(card(page, name), "Save");
    await sees(card(page, name), "Saved.");
  }

  await go(page, "Chat");
  for (const line of [
    typed("skill_edit", { d: "soul", content: "You are Ottoline, a careful gardener." }),
    ...BELONGINGS,
    typed("browser_local_storage", { action: "set", key: "colour", value: "moss green" }),
  ])
    await tell(line);
  await say(page, "/new");
  await sees(log, "Started a new thread.");

  // The first two fit the thread, and the third has them summarised.
  await tell(`Where shall we go? ${"Somewhere warm. ".repeat(2500)}`);
  await tell(`Or somewhere else? ${"Somewhere cold. ".repeat(3350)}`);
  await tell(`Lisbon it is. ${"Yes. ".repeat(600)}`);
  await sees(log, "Earlier messages, summarised");

  // The digest falls due.
  await context.clock.fastForward(10 * MINUTE_MS);
  await sees(log, "Your digest: all is quiet.");
  for (const text of ["Plan the trip", "Read the notes", "Thank them"]) await tell(text);
  await card(page, "Approval for nostr_post").waitFor();

  const { origins } = await context.storageState({ indexedDB: true });
  const [{ localStorage, indexedDB }] = origins;
  mkdirSync(fixture);
  const recording = { pubkey: key.pubkey, password: PASSWORD, stored: { localStorage, indexedDB } };
  writeFileSync(join(fixture, "storage.json"), `${JSON.stringify(recording, null, 2)}\n`);
});
