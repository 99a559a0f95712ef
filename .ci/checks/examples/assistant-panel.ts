import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { findChromium } from "../../../apps/browser/test/chromium.ts";
import { calling } from "../../../apps/daemon/test/model.ts";
import { keySigner } from "../../../packages/signer-interface/src/key.ts";

/** The extension is asked nothing until a call needs it, and only the approved note is signed and published. */
export default async function check(example, { skip }) {
  if (!findChromium()) skip("There is no Chromium.");
  const { openProfile } = await import("../../../apps/browser/test/harness.ts");
  const { relay, llm, requests } = await example.serve(({ role, content }) => {
    if (role === "tool") return { content: "Posted." };
    return content === "Say yes" ? calling("nostr_post", { kind: 1, content: "Count me in" }) : { content: "A walk." };
  });
  const html = readFileSync(new URL("../../../examples/assistant-panel.html", import.meta.url), "utf8")
    .replace("wss://relay.example.com", relay.url)
    .replace("http://localhost:11434/v1", llm.base_url);
  const { context, openTab, allow } = await openProfile();
  // The client asks a local server which kind it is.
  allow(/404.*\/(props|api\/ps)$/);
  const signer = keySigner("01".repeat(32));
  const asked = [];
  await context.exposeFunction("askExtension", (method, input) => asked.push(method) && signer[method](input));
  await context.addInitScript(() => {
    const method = (name) => (input) => askExtension(name, name === "signEvent" ? input : undefined);
    const cipher = { encrypt: method("encrypt"), decrypt: method("decrypt") };
    window.nostr = {
      getPublicKey: method("getPublicKey"),
      signEvent: method("signEvent"),
      nip04: cipher,
      nip44: cipher,
    };
  });
  const page = await openTab(await example.servePage(html));
  async function say(text, answer) {
    await page.waitForFunction(() => document.forms[0].onsubmit);
    await page.getByLabel("Message").fill(text);
    await page.keyboard.press("Enter");
    await page.getByRole("log").getByText(answer).waitFor();
  }

  await say("/me wonders what this is about", "A walk.");
  expect(requests[0].messages.at(-1).content).toContain("a walk on Sunday");
  await page.reload();
  await page.getByRole("log").getByText("A walk.").waitFor();
  expect(asked).toEqual([]);

  const questions = [];
  page.on("dialog", (dialog) => questions.push([dialog.message(), asked.includes("signEvent")]) && dialog.accept());
  await say("Say yes", "Posted.");
  expect(questions).toEqual([[expect.stringContaining("Count me in"), false]]);
  expect(asked).toEqual(["getPublicKey", "signEvent"]);
  expect(await relay.find({ authors: [await signer.getPublicKey()] })).toMatchObject([{ content: "Count me in" }]);
}
