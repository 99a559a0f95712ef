import { expect, test } from "vitest";
import { serveGuardedRelay } from "../../daemon/test/operations/guarded-relay.ts";
import { chooseMethod, newKey, openPage, PASSWORD, press, serveRelay, signedIn } from "./harness.ts";
import { checkLooks } from "./looks.ts";
import { storeSettings } from "./runtime/settings.ts";
import { storedText } from "./stored.ts";
import { fill, sees } from "./views/agent.ts";

test("a key on the wrong relay writes nothing, finds its agent on the right one, and names a relay that withholds DMs", async () => {
  const { page, relay: wrong, model } = await openPage();
  const [right, key] = [await serveGuardedRelay({ broken: true }), newKey()];
  await storeSettings(right, key, { admin: newKey().pubkey, llm: model.llm });
  await chooseMethod(page, /Secret key/, { relays: [wrong] });
  await fill(page, { "Secret key or seed phrase": key.nsec, Password: PASSWORD });
  await press(page, "Sign in");
  await page.getByRole("heading", { name: "No agent was found here" }).waitFor();
  await checkLooks(page, "no-agent");
  expect(await storedText(page)).toBe("[]");

  await fill(page, { Relays: right.url });
  await press(page, "Look again");
  await page.getByRole("log").waitFor();
  expect(wrong.find()).toEqual([]);
  await page.setViewportSize({ width: 1280, height: 800 });
  await sees(page.getByRole("listitem"), "serviceUrl");
  await sees(page.getByRole("listitem"), "withholds DMs");
  await sees(page, "Not listening");
  await checkLooks(page, "withholds");
});

test("a new agent lists only the relays that deliver a DM", async () => {
  const { page, relay } = await openPage();
  const [deaf, paid] = [await serveGuardedRelay({ broken: true }), await serveRelay()];
  paid.faults.refuse = "restricted: <b>members</b> only";
  await chooseMethod(page, /Create a new agent/, { relays: [deaf, relay, paid] });
  await page.getByLabel("I have written them down").check();
  await fill(page, { Password: PASSWORD });
  await press(page, "Create the agent");
  await sees(page, `${deaf.url} withholds DMs`);
  await sees(page, `${paid.url} refuses DMs (restricted: <b>members</b> only).`);
  await checkLooks(page, "inboxes");
  await press(page, "Use those that work");
  await signedIn(page);
  const inboxes = () => relay.find({ kinds: [10050] }).flatMap(({ tags }) => tags);
  await expect.poll(inboxes, { timeout: 40_000 }).toEqual([["relay", relay.url]]);
});
