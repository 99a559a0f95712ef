// What a release stored must open whole. When a check fails, migrate the data: the recordings never change.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { npubEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { formatsIn } from "../../../daemon/test/released/fixture.ts";
import { admin, REOPENED, typed } from "../../../daemon/test/released/story.ts";
import { expectThread } from "../../../daemon/test/released/thread.ts";
import { press, unlock } from "../harness.ts";
import { card, eventually, go, say, sees } from "../views/agent.ts";
import { openStage } from "./stage.ts";

test.each(formatsIn(import.meta.dirname))(
  "a browser's storage in format %s opens whole, and its waiting run is approved and has its effect once",
  async (format) => {
    const recording = readFileSync(join(import.meta.dirname, format, "storage.json"), "utf8");
    const { pubkey, password, stored } = JSON.parse(recording);
    // The relay is empty, so only the browser can supply what is found.
    const { page, relay, model } = await openStage(REOPENED, stored);
    const posts = () => relay.find({ kinds: [1], authors: [pubkey] }).map(({ content }) => content);
    const log = page.getByRole("log");
    const question = card(page, "Approval for nostr_post");
    const shows = async (scope, ...texts) => {
      for (const text of texts) await eventually(() => scope.textContent()).toMatch(text);
    };

    await unlock(page, password);
    await page.getByRole("button", { name: "Switch to the light theme" }).waitFor();
    await shows(log, "we chose Lisbon", "Your digest: all is quiet.", "task_manage", "The trip is planned.");
    await shows(question, "Thanks, all");
    await shows(card(page, "Trigger log"), /digest.*answered/s);

    const main = page.getByRole("main");
    for (const [view, ...texts] of [
      ["Skills", "A secret digest", "cron 0 8 * * *", "haiku", "reminder-"],
      ["Memory", "Frédéric 🌿", "A stranger likes otters"],
      ["Tasks", "Water the fern", "Book the train"],
    ]) {
      await go(page, view);
      await shows(main, ...texts);
    }
    await go(page, "Usage");
    const day = page.getByRole("row", { name: /2026-03-03/ }).getByRole("cell");
    await eventually(() => day.allInnerTexts()).toEqual(expect.arrayContaining(["13", "130", "65"]));
    await go(page, "Settings");
    for (const [label, value] of Object.entries({
      "Admin’s npub": npubEncode(admin.pubkey),
      "Tokens a day": "123456",
      "Sats a day": "21",
      "Time zone": "Europe/Berlin",
      "Models to try when the first fails": "spare/large",
    }))
      expect(await page.getByLabel(label, { exact: true }).inputValue()).toBe(value);
    await shows(main, "http://spare.test/v1");
    expect(model.requests, "nothing runs or fires again").toEqual([]);
    expect(posts()).toEqual([]);

    await go(page, "Chat");
    await press(question, "Approve");
    await sees(log, "It is posted.");
    await eventually(posts).toEqual(["Thanks, all"]);
    expect(await question.count()).toBe(0);
    expectThread(model.requests.at(-1));

    for (const [line, answer] of [
      ["/model", "quick: spare/small"],
      ["/skills", /reminder-.*2026-03-10 10:00/],
      [typed("nostr_note_load", { d: "recipe" }), "and some flour"],
      [typed("browser_local_storage", { action: "get", key: "colour" }), "moss green"],
    ]) {
      await say(page, line);
      await shows(log, answer);
    }

    await page.reload();
    await unlock(page, password);
    await sees(log, "It is posted.");
    expect(await question.count()).toBe(0);
    expect(posts()).toEqual(["Thanks, all"]);
  },
);
