import { npubEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { serveMint } from "../../../../packages/tools-cashu/test/mint.ts";
import { serveRoutstr } from "../../../../packages/tools-cashu/test/routstr.ts";
import { press } from "../harness.ts";
import { card, fill, go, openAgent, openNewAgent, say, sees } from "./agent.ts";

test("set-up with no account shows an invoice, and once that is paid the agent thinks", async () => {
  const mint = await serveMint();
  const provider = await serveRoutstr({ mint });
  const { page, admin } = await openNewAgent();
  const shoot = (name) =>
    process.env.DIDACTYL_SCREENSHOTS &&
    page.screenshot({ path: `${process.env.DIDACTYL_SCREENSHOTS}/${name}.png`, fullPage: true });
  await page.getByLabel("How you get it").selectOption({ label: "No account: pay in sats" });
  await fill(page, { "A provider’s address": provider.url, "Admin’s npub": npubEncode(admin.pubkey) });
  await press(page, "Find providers");
  await page.getByLabel("Paid model").selectOption({ label: "small: 150 sats in, 600 out" });
  await sees(page, new RegExp(`sees every prompt.*adds the mint ${mint.url}`));
  await shoot("paid-set-up");
  await press(page, /^Start$/);

  await page.getByRole("img", { name: "A Lightning invoice of 1000 sats" }).waitFor();
  await shoot("wallet-invoice");
  mint.receive((await page.getByRole("link", { name: "Open in a wallet" }).getAttribute("href")).split(":")[1]);
  await sees(page, "1,000 sats have arrived");
  await sees(card(page, "History"), "Received 1,000 sats");
  await fill(page, { "Or paste a Cashu token": provider.tokenOf(33) });
  await press(page, "Take it");
  await sees(card(page, "Balance"), "1,032 sats");

  await go(page, "Chat");
  await say(page, "Hello");
  await sees(page, "Thought.");
  await go(page, "Wallet");
  await sees(card(page, "Balance"), "832 sats");
  await sees(card(page, "History"), "Spent 200 sats");
  await shoot("wallet");
  expect(provider.deposits).toEqual([199]);
});

test("the chat shows a request for sats as a code until it is paid, and keeps no pasted token in sight", async () => {
  const mint = await serveMint();
  const provider = await serveRoutstr({ mint });
  const { page, log } = await openAgent();
  await say(page, `/providers use ${provider.url} small`);
  await sees(log, "I now think with small");
  await say(page, "Hello");
  const code = log.getByRole("img", { name: "A Lightning invoice" });
  await code.waitFor();
  expect(await page.locator(".banners").innerText()).not.toContain("lnbc");
  mint.receive((await log.getByRole("link", { name: "Open in a wallet" }).getAttribute("href")).split(":")[1]);
  await sees(log, "I have received 1000 sats");
  await code.waitFor({ state: "detached" });

  const token = provider.tokenOf(33);
  await say(page, token);
  await sees(log, "I took 32 sats");
  expect(await log.innerText()).toContain("[a Cashu token]");
  expect(await page.content()).not.toContain(token.slice(20, 60));
});
